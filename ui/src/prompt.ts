import { mount } from "svelte";
import "./styles/index.css";
import Prompt from "./pages/approvals/Prompt.svelte";

mount(Prompt, { target: document.body });

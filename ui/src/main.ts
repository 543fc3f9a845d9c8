import { mount } from "svelte";
import "./styles/index.css";
import App from "./shell/App.svelte";

mount(App, { target: document.body });

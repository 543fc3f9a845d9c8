#![no_main]

lanyard_fuzz::target!(deep_links);

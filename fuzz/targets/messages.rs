#![no_main]

lanyard_fuzz::target!(messages);

//! What people see on GitHub, told as stories against the fake.

mod main_path;
mod real_binary;

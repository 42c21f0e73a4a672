//! The `sinew` program.

fn main() -> std::process::ExitCode {
    sinew_cli::main(std::env::args_os()).into()
}

//! The command line: a file per command.

mod actions;
mod backup;
mod bisect;
mod compare_benchmarks;
mod compare_tests;
mod completions;
mod demo;
mod doctor;
mod exec;
mod exit;
mod gate;
mod history;
mod init;
mod policy_file;
mod product_flag;
mod progress;
mod replay;
mod run;
mod serve;
mod settings_file;
mod trend;
mod validate;

use std::process::ExitCode;

use clap::{CommandFactory as _, Parser, Subcommand};

/// Decide which checks a change needs, run them, and judge them against the change's own baseline.
#[derive(Debug, Parser)]
#[command(name = "proofgate", version, max_term_width = 100)]
struct Cli {
    /// Print one JSON document instead of text
    #[arg(long, global = true)]
    json: bool,

    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Serve(serve::Args),
    Demo(demo::Args),
    Gate(gate::Args),
    Run(run::Args),
    Bisect(bisect::Args),
    Replay(replay::Args),
    Exec(exec::Args),
    CompareTests(compare_tests::Args),
    CompareBenchmarks(compare_benchmarks::Args),
    Trend(trend::Args),
    History(history::Args),
    Validate(validate::Args),
    Init(init::Args),
    Doctor(doctor::Args),
    Backup(backup::Args),
    Completions(completions::Args),
}

/// Runs the program on the process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let output = exit::Printer { json: cli.json };
    let result = match cli.command {
        Command::Serve(args) => serve::run(&args),
        Command::Demo(args) => demo::run(&args, output),
        Command::Gate(args) => gate::run(&args, output),
        Command::Run(args) => run::run(&args, output),
        Command::Bisect(args) => bisect::run(&args, output),
        Command::Replay(args) => replay::run(&args, output),
        Command::Exec(args) => exec::run(&args, output),
        Command::CompareTests(args) => compare_tests::run(args, output),
        Command::CompareBenchmarks(args) => compare_benchmarks::run(args, output),
        Command::Trend(args) => trend::run(&args, output),
        Command::History(args) => history::run(args, output),
        Command::Validate(args) => validate::run(args, output),
        Command::Init(args) => init::run(args, output),
        Command::Doctor(args) => doctor::run(&args, output),
        Command::Backup(args) => backup::run(&args, output),
        Command::Completions(args) => completions::run(&args, Cli::command(), output),
    };
    output.finish(result)
}

//! Reads each PDF in a process of its own, within limits on memory and time, so that no PDF can end a job.

use std::alloc::System;
use std::io::{self, BufRead, Read, Write};
use std::process::{self, Command, ExitCode, Output, Stdio};
use std::time::Duration;
use std::{env, thread};

use cap::Cap;
use twinlens_core::{ErrorCode, Result};
use twinlens_documents::{Allowance, read_pdf};

/// Set for the reading process. A subcommand would show among the shells' completions.
const ROLE: &str = "TWINLENS_READS_PDF";
const MAX_SECONDS: u64 = 60;
const TOO_SLOW: i32 = 3;

/// Only the reading process sets a limit. The system's own are not to be had on every platform.
#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

type Answer = (Result<String>, Allowance);

pub fn read_apart(bytes: Vec<u8>, allowance: &mut Allowance) -> Result<String> {
    let Output { status, stdout, stderr } = ask(bytes, allowance).map_err(|cause| {
        ErrorCode::Internal.error(format!(
            "cannot start a process to read it ({cause}); close other programs, and check it again"
        ))
    })?;
    if let Ok((text, left)) = serde_json::from_slice::<Answer>(&stdout) {
        *allowance = left;
        return text;
    }
    // The process's own words are not passed on, since a panic may quote the text.
    let (code, cause) = if String::from_utf8_lossy(&stderr).contains("memory allocation of") {
        let limit = allowance.pdf_memory() / 1_000_000;
        allowance.forfeit();
        (ErrorCode::FileTooLarge, format!("reading it takes over {limit} MB of memory, or more than is free"))
    } else if status.code() == Some(TOO_SLOW) {
        allowance.forfeit();
        (ErrorCode::UnreadableFile, format!("reading it took over {MAX_SECONDS} s"))
    } else {
        (ErrorCode::UnreadableFile, "the reader failed on it, so it may be damaged".into())
    };
    Err(code.error(format!("{cause}; save it again as DOCX or plain text")))
}

/// Sends a line of JSON with the file's size and the allowance, and then the file.
fn ask(bytes: Vec<u8>, allowance: &Allowance) -> io::Result<Output> {
    let head = serde_json::to_string(&(bytes.len(), allowance))? + "\n";
    // Linux's link holds even if the program is replaced during a job.
    let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { env::current_exe()? };
    let mut command = Command::new(program);
    command.env(ROLE, "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let mut stdin = child.stdin.take().expect("it is piped");
    // If the process has died, its status says why.
    _ = stdin.write_all(head.as_bytes()).and_then(|()| stdin.write_all(&bytes));
    drop((stdin, bytes));
    child.wait_with_output()
}

/// `None` unless this is the reading process.
pub fn serve() -> Option<ExitCode> {
    env::var_os(ROLE)?;
    // The deadline is its own, so that it holds even if the job has been killed.
    thread::spawn(|| {
        thread::sleep(Duration::from_secs(MAX_SECONDS));
        process::exit(TOO_SLOW)
    });
    Some(answer().map_or(ExitCode::from(2), |()| ExitCode::SUCCESS))
}

fn answer() -> io::Result<()> {
    #[cfg(unix)]
    forbid_core_file()?;
    let (mut stdin, mut head) = (io::stdin().lock(), String::new());
    stdin.read_line(&mut head)?;
    let (size, mut allowance): (usize, Allowance) = serde_json::from_str(&head)?;
    let mut bytes = vec![0; size];
    stdin.read_exact(&mut bytes)?;
    HEAP.set_limit(HEAP.allocated() + allowance.pdf_memory()).expect("it is above what is in use");
    let answer: Answer = (read_pdf(bytes, &mut allowance), allowance);
    let mut stdout = io::stdout().lock();
    stdout.write_all(&serde_json::to_vec(&answer)?).and_then(|()| stdout.flush())
}

/// At the cap the process aborts, and a core file would hold the text.
#[cfg(unix)]
fn forbid_core_file() -> io::Result<()> {
    use rustix::process::{self, Resource, Rlimit};
    // Linux ignores the limit where it pipes core files to a program.
    #[cfg(target_os = "linux")]
    process::set_dumpable_behavior(process::DumpableBehavior::NotDumpable)?;
    Ok(process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?)
}

//! A running mapper, combiner or reducer.
//!
//! One thread polls all three of its pipes, so there is no order of reads and writes in which the
//! child and we could wait for each other.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{self, ChildStderr, ChildStdin, ChildStdout, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::command::CommandLine;
use super::group::Group;
use super::lines::STEP;
use super::reporter::Reporter;
use super::task::StreamTask;
use crate::disk::Temporary;
use crate::lock::lock;
use crate::{Error, Result, platform};

/// How long a silent child is waited for before we look whether the job has failed.
const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Status(i32),
    Signal(i32),
}

pub(super) struct Child<'a> {
    task: StreamTask<'a>,
    line: &'a CommandLine,
    process: process::Child,
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    buffer: Vec<u8>,
    reporter: Reporter<'a>,
    group: Group,
    _directory: Option<Temporary>,
}

impl<'a> Child<'a> {
    pub fn start(task: StreamTask<'a>, line: &'a CommandLine) -> Result<Self> {
        let _alone = lock(&task.context.starting);
        let (mut command, directory) = task.command(line)?;
        let mut group = Group::new()
            .map_err(|error| Error::io("start", format!("/bin/sh for {line}"), error))?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let spawned = command.process_group(group.id()).spawn();
        let mut process = spawned.map_err(|error| not_started(line, error))?;
        group.follow(&process);
        let (stdin, stdout, stderr) =
            (process.stdin.take(), process.stdout.take(), process.stderr.take());
        let (buffer, reporter) = (vec![0; STEP], Reporter::new(task.context));
        let child = Self {
            task,
            line,
            process,
            stdin,
            stdout,
            stderr,
            buffer,
            reporter,
            group,
            _directory: directory,
        };
        if let Some((stdin, stdout)) = child.stdin.as_ref().zip(child.stdout.as_ref()) {
            rustix::io::ioctl_fionbio(stdin, true).map_err(io::Error::from)?;
            for pipe in [stdin.as_fd(), stdout.as_fd()] {
                platform::enlarge_pipe(pipe, 4 * STEP);
            }
        }
        Ok(child)
    }

    /// Writes `bytes` to the child, while passing what it writes to `output`.
    /// Says whether it is still reading.
    pub fn feed(
        &mut self,
        mut bytes: &[u8],
        output: &mut impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<bool> {
        while !bytes.is_empty() && self.stdin.is_some() {
            self.exchange(&mut bytes, output)?;
        }
        Ok(self.stdin.is_some())
    }

    /// Ends the child's input, passes the rest of its output on, and waits for it to succeed.
    pub fn finish(mut self, output: &mut impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.stdin = None;
        while self.stdout.is_some() {
            self.exchange(&mut &[][..], output)?;
        }
        let status = loop {
            match self.exit()? {
                Some(status) => break status,
                None if self.stderr.is_some() => self.exchange(&mut &[][..], output)?,
                None => std::thread::sleep(Duration::from_micros(200)),
            }
            self.task.context.check()?;
        };
        self.conclude(status)
    }

    /// Waits until a pipe is ready, and serves those that are.
    fn exchange(
        &mut self,
        input: &mut &[u8],
        output: &mut impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        self.task.context.check()?;
        let [can_write, has_output, has_errors] = self.wait()?;
        if let Some(stdin) = self.stdin.as_mut().filter(|_| can_write) {
            match stdin.write(input) {
                Ok(written) => *input = &input[written..],
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                // Its exit status will say whether it was right to stop reading.
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.stdin = None,
                Err(error) => return Err(Error::io("write to", self.line.to_string(), error)),
            }
        }
        if has_output {
            output(read(&mut self.stdout, &mut self.buffer)?)?;
        }
        if has_errors {
            self.reporter.push(read(&mut self.stderr, &mut self.buffer)?)?;
        }
        // What a child has started may hold its pipes open, and write to them, after it has gone.
        // If its failure does not fail the job, the output that is on its way still counts.
        if (self.task.context.plan.exit_matters || !(can_write || has_output))
            && let Some(status) = self.exit()?
            && status != Exit::Status(0)
        {
            (self.stdin, self.stdout) = (None, None);
            return self.conclude(status);
        }
        Ok(())
    }

    /// How the child has ended, if it has. It is not waited for until the drop, so that its number
    /// stays its own while the group may be killed by it.
    fn exit(&self) -> io::Result<Option<Exit>> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = waitid(WaitId::Pid(Pid::from_child(&self.process)), options)?;
        Ok(status.map(|status| match status.exit_status() {
            Some(code) => Exit::Status(code),
            None => Exit::Signal(status.terminating_signal().unwrap_or(0)),
        }))
    }

    /// Which of standard input, output and error are ready.
    fn wait(&self) -> Result<[bool; 3]> {
        let pipes = [
            self.stdin.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::OUT)),
            self.stdout.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::IN)),
            self.stderr.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::IN)),
        ];
        let is_open = pipes.each_ref().map(Option::is_some);
        let mut open: Vec<_> = pipes.into_iter().flatten().collect();
        rustix::io::retry_on_intr(|| poll(&mut open, Some(&PATIENCE))).map_err(io::Error::from)?;
        let mut ready = open.iter().map(|pipe| !pipe.revents().is_empty());
        Ok(is_open.map(|is_open| is_open && ready.next() == Some(true)))
    }

    /// Takes the last of standard error from a child that has exited, and judges its `status`.
    fn conclude(&mut self, status: Exit) -> Result<()> {
        self.group.kill();
        // No more than is in the pipe now: a process that has left the group may go on writing.
        let waiting = self.stderr.as_ref().map_or(Ok(0), rustix::io::ioctl_fionread);
        let mut left = waiting.map_err(io::Error::from)? as usize;
        while left > 0 && self.stderr.is_some() {
            let bytes = read(&mut self.stderr, &mut self.buffer)?;
            left = left.saturating_sub(bytes.len());
            self.reporter.push(bytes)?;
        }
        let last_words = self.reporter.finish()?;
        let how = match status {
            _ if status == Exit::Status(0) || !self.task.context.plan.exit_matters => return Ok(()),
            Exit::Status(code) => format!("failed with exit status {code}"),
            Exit::Signal(signal) => format!("was killed by signal {signal}"),
        };
        let shell = match self.line.has_shell_syntax() {
            true => "; no shell runs it, so put a pipeline in sh -c '...'",
            false => "",
        };
        Err(Error::job(format!("{} {how} on {}{shell}{last_words}", self.line, self.task)))
    }
}

impl Drop for Child<'_> {
    fn drop(&mut self) {
        self.group.kill();
        // It may have left the group.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Reads from a pipe that is ready, and closes it at its end.
fn read<'b>(pipe: &mut Option<impl Read>, buffer: &'b mut [u8]) -> Result<&'b [u8]> {
    let len = pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(buffer))?;
    pipe.take_if(|_| len == 0);
    Ok(&buffer[..len])
}

fn not_started(line: &CommandLine, error: io::Error) -> Error {
    let hint = match error.kind() {
        io::ErrorKind::NotFound => {
            "it is looked for in the task's directory, which has only the -files if there are any, \
             and then on PATH; a script's #! line must name a program and not end in CRLF"
        }
        io::ErrorKind::PermissionDenied => "make it executable, or name its interpreter first",
        _ if Errno::from_io_error(&error) == Some(Errno::NOEXEC) => {
            "a script needs a #! line, or its interpreter named first"
        }
        _ => return Error::io("start", line.to_string(), error),
    };
    Error::io("start", line.to_string(), error).hint(hint)
}

//! What a child is started with: its directory, its program and its environment.

use std::ffi::OsString;
use std::fmt;
use std::path::{self, Path};
use std::process::Command;

use super::command::CommandLine;
use super::context::Context;
use super::shipped::is_executable;
use crate::disk::Temporary;
use crate::mapreduce::Input;
use crate::{Error, Result};

/// Hadoop's ids hold the time at which the cluster started and the job's number there.
const JOB: &str = "local0_0001";

/// A map task or a reduce task.
#[derive(Clone, Copy)]
pub(super) struct StreamTask<'a> {
    pub context: &'a Context<'a>,
    pub is_map: bool,
    /// The number of the split or the partition.
    pub number: u64,
}

impl StreamTask<'_> {
    /// The process for `line`, and its own directory if the job ships files.
    pub fn command(&self, line: &CommandLine) -> Result<(Command, Option<Temporary>)> {
        let (shipped, name) = (&self.context.plan.shipped, Path::new(&line.words[0]));
        let directory =
            (!shipped.is_empty()).then(|| self.context.engine.scratch().directory()).transpose()?;
        let home = path::absolute(directory.as_ref().map_or(Path::new("."), |it| &it.path))?;
        let program = home.join(name);
        for file in shipped {
            file.place(&home, &program).map_err(|error| Error::io("ship", &file.source, error))?;
        }
        // A data file that shares a command's name does not hide the command.
        let is_here = program.is_file() && (is_executable(&program) || !is_on_path(name));
        let mut command = Command::new(if is_here { &program } else { name });
        command.args(&line.words[1..]).current_dir(&home).env("PWD", &home);
        command.envs(self.context.plan.properties.variables());
        for (names, value) in self.variables()? {
            command.envs(names.iter().map(|name| (name, &value)));
        }
        command.envs(self.context.job.environment.iter().map(|(name, value)| (name, value)));
        Ok((command, directory))
    }

    /// The task's own variables, each under its present name and its older one.
    fn variables(&self) -> Result<Vec<([&'static str; 2], OsString)>> {
        let Self { context, is_map, number } = *self;
        let id = format!("{JOB}_{}_{number:06}", if is_map { 'm' } else { 'r' });
        let text = |value: &dyn fmt::Display| value.to_string().into();
        let mut variables = vec![
            (["mapreduce_job_id", "mapred_job_id"], format!("job_{JOB}").into()),
            (["mapreduce_task_id", "mapred_tip_id"], format!("task_{id}").into()),
            (["mapreduce_task_attempt_id", "mapred_task_id"], format!("attempt_{id}_0").into()),
            (["mapreduce_task_ismap", "mapred_task_is_map"], text(&is_map)),
            (["mapreduce_task_partition", "mapred_task_partition"], text(&number)),
            (["mapreduce_job_reduces", "mapred_reduce_tasks"], text(&context.plan.reducers)),
            (["mapreduce_job_maps", "mapred_map_tasks"], text(&context.inputs.splits())),
        ];
        if is_map {
            let split = context.inputs.split(number)?;
            let is_stdin = split.path() == Path::new("-");
            let file = if is_stdin { split.path().into() } else { path::absolute(split.path())? };
            variables.extend([
                (["mapreduce_map_input_file", "map_input_file"], file.into()),
                (["mapreduce_map_input_start", "map_input_start"], text(&split.bytes.start)),
                (
                    ["mapreduce_map_input_length", "map_input_length"],
                    text(&(split.bytes.end - split.bytes.start)),
                ),
            ]);
        }
        Ok(variables)
    }
}

impl fmt::Display for StreamTask<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_map {
            return write!(f, "partition {}", self.number);
        }
        let Ok(split) = self.context.inputs.split(self.number) else {
            return write!(f, "split {}", self.number);
        };
        match split.bytes.start {
            0 => write!(f, "{}", split.path().display()),
            start => write!(f, "{} from byte {start}", split.path().display()),
        }
    }
}

fn is_on_path(name: &Path) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|directory| is_executable(&directory.join(name)))
}

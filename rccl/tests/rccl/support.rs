//! Ranks to test with, and ways to run code as each.

use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, thread};

use hip::{Device, Stream};
use rccl::{Communicator, Config};

const ROLE: &str = "RCCL_TEST_ROLE";

/// Few channels, because each is a workgroup that spins.
pub(crate) fn config() -> Config {
    Config::new()
        .channels(1..=2)
        .timeout(Duration::from_secs(240))
}

pub(crate) fn streams(count: usize) -> Vec<Stream> {
    let stream = |ordinal| Device::new(ordinal).unwrap().create_stream().unwrap();
    (0..count).map(stream).collect()
}

/// Communicators whose kernels run at once can hold each other up, so tests take turns.
pub(crate) fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `test` on two ranks that the tests share, since connecting is slow.
pub(crate) fn with_pair(test: impl FnOnce(&[Communicator])) {
    static PAIR: LazyLock<Vec<Communicator>> =
        LazyLock::new(|| config().connect_all(&streams(2)).unwrap());
    let _turn = turn();
    test(&PAIR);
}

/// Runs `body` for each item on a thread of its own.
pub(crate) fn on_threads<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    body: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    thread::scope(|scope| {
        let threads: Vec<_> = (items.into_iter())
            .map(|item| scope.spawn(|| body(item)))
            .collect();
        threads.into_iter().map(|one| one.join().unwrap()).collect()
    })
}

/// Numbers that differ by rank and by place.
pub(crate) fn values(rank: usize, len: usize) -> Vec<i32> {
    let value = |index: usize| ((index * 31 + 7) * (rank + 2) % 1009) as i32 - 500;
    (0..len).map(value).collect()
}

pub(crate) fn sums(ranks: impl IntoIterator<Item = usize>, len: usize) -> Vec<i32> {
    ranks.into_iter().fold(vec![0; len], |sums, rank| {
        let addends = sums.iter().zip(values(rank, len));
        addends.map(|(sum, value)| sum + value).collect()
    })
}

/// A command that runs the calling test again, with `role` as its [`role`].
pub(crate) fn again_as(role: &str) -> Command {
    let test = thread::current().name().unwrap().to_owned();
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", &test, "--include-ignored", "--nocapture"]);
    command.env(ROLE, role);
    command
}

pub(crate) fn role() -> Option<String> {
    env::var(ROLE).ok()
}

/// Demands that the calling test passes in a process with this variable set. False in that process.
pub(crate) fn passes_again_with(variable: &str, value: &str) -> bool {
    if role().is_some() {
        return false;
    }
    let _turn = turn();
    let output = again_as("alone").env(variable, value).output().unwrap();
    let has_run = String::from_utf8_lossy(&output.stdout).contains("1 passed");
    assert!(output.status.success() && has_run, "{output:?}");
    true
}

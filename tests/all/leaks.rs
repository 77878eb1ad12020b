//! What must not reach an error or a user's command. Every download here stays on loopback.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use crate::harness::{Folder, IRGYM, Ran, assert_says, case, env, program, shared_home};

const SECRET: &str = "hunter2hunter2hunter2";

/// Gives every request one answer. Returns its address, and the head of each request.
fn server(answer: String) -> (String, Receiver<String>) {
    let (listener, (sender, heads)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let _ = sender.send(head.collect::<Vec<_>>().join("\n"));
            let _ = write!(stream, "HTTP/1.1 {answer}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
    });
    (address, heads)
}

/// Returns the error, which has no secret.
#[track_caller]
fn install(url: &str, variables: &[(&str, String)]) -> String {
    let (folder, sha256) = (Folder::new(), irgym::Digest::of(b"other"));
    let entry = format!("name = 'mine'\nextension = 'c'\nsha256 = '{sha256}'\nurl = '{url}'\n");
    folder.write("home/datasets.toml", format!("version = 1\n[[dataset]]\n{entry}"));
    let mut command = folder.command(IRGYM, &["datasets", "install", "mine"]);
    let ran = Ran::of(command.env_clear().env("IRGYM_HOME", folder.path("home")).envs(variables.iter().cloned()));
    ran.fails(1, &[]);
    assert!(!ran.stderr.contains("hunter2"), "{}", ran.stderr);
    ran.stderr
}

#[test]
fn no_error_shows_the_secret_of_an_address() {
    for answer in ["404 Not Found", "200 OK"] {
        let (host, _) = server(answer.into());
        for (folder, query) in [
            (format!("http://ci:{SECRET}@{host}/sets"), String::new()),
            (format!("http://{SECRET}@{host}/sets"), String::new()),
            (format!("http://{host}/{SECRET}/sets"), String::new()),
            (format!("http://{host}/sets"), format!("?user=a@b&token={SECRET}")),
            (format!("http://{host}/sets"), format!("#{SECRET}")),
        ] {
            let shown = [&host, "/sets/a.tar"];
            assert_says(&install(&format!("{folder}/a.tar{query}"), &[]), &shown);
            assert_says(
                &install(&format!("http://{host}/a.tar"), &[("IRGYM_DATASET_MIRROR", folder + &query)]),
                &shown,
            );
        }
    }
}

#[test]
fn nor_does_one_about_a_malformed_address_a_redirect_or_a_proxy() {
    let (host, _) = server("404 Not Found".into());
    // The space makes each invalid, so no name is looked up.
    for password in [" hunter2", "hunter2/ x", "hunter2? hunter2", "a@hunter2 ", "hunter2'x"] {
        install(&format!("http://ci:{password}@{host}/a.tar"), &[]);
    }
    for location in [format!("http://ci:{SECRET}@{host}/a?key={SECRET}"), format!("http://[ {SECRET}")] {
        install(&format!("http://{}/a.tar", server(format!("302 Found\r\nLocation: {location}")).0), &[]);
    }
    let (proxy, asked) = server(format!("407 {SECRET}"));
    install(&format!("http://{host}/a.tar"), &[("HTTP_PROXY", format!("http://ci:{SECRET}@{proxy}"))]);
    assert!(asked.try_recv().is_ok());
}

#[test]
fn the_server_still_gets_the_password_and_the_token() {
    let (host, heads) = server("404 Not Found".into());
    let mirror = format!("http://ci:word@{host}/sets/?token={SECRET}");
    install(&format!("http://{host}/a@1.tar"), &[("IRGYM_DATASET_MIRROR", mirror)]);
    assert_says(&heads.recv().unwrap(), &[&format!("GET /sets/a@1.tar?token={SECRET} "), "Basic Y2k6d29yZA=="]);
}

#[test]
fn a_command_gets_the_users_variables_and_the_documented_ones() {
    let folder = Folder::new();
    folder.write("a.c", "int main(void) { return 0; }");
    folder.write("dump", "cat /proc/$$/environ > seen; exec \"$1\"");
    std::os::unix::fs::symlink(shared_home(), folder.path("home")).unwrap();
    std::os::unix::fs::symlink(irgym_process::tools::clang().unwrap(), folder.path("my-clang")).unwrap();
    std::fs::create_dir_all(shared_home()).unwrap();
    let path = std::env::var("PATH").unwrap();
    for own in [("IRGYM_HOME", "home"), ("XDG_DATA_HOME", &*folder.path("home"))] {
        let mut given = BTreeMap::from([("PATH", &*path), ("IRGYM_CLANG", "./my-clang"), own]);
        given.extend((own.0 == "IRGYM_HOME").then_some(("MIMALLOC_PURGE_DELAY", "0")));
        let mut command = folder.command(IRGYM, &["observe", "a.c", "-s", "IsRunnable", "--run", "sh dump $BIN"]);
        Ran::of(command.env_clear().envs(&given)).ok();
        let seen = String::from_utf8(folder.read("seen")).unwrap();
        let mut seen: BTreeMap<_, _> = seen.split('\0').filter_map(|entry| entry.split_once('=')).collect();
        seen.retain(|name, _| !["BIN", "CC", "CXX", "TMPDIR"].contains(name));
        assert_eq!(seen, given);
    }
}

#[test]
fn an_error_has_no_output_of_an_earlier_call() {
    let mut env = env("builtin/crc32");
    // Unlike a printing pass, it writes to the worker's own standard error.
    env.step("dot-cfg").unwrap();
    env.reset_to(program(&case("crash/scalarizer_segv.ll"), &[])).unwrap();
    let error = env.step("scalarizer").unwrap_err();
    assert_says(&error.message, &["LLVM crashed"]);
    assert!(!error.message.contains("build_table"), "{error}");
}

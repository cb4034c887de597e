// SPDX-License-Identifier: GPL-2.0
//! usage: words-rust COUNT.  Sorts and tallies made-up words with the standard library.
use std::collections::BTreeMap;

#[inline(never)]
fn tally(count: u64) -> usize {
    let mut numbers: Vec<u64> = (0..count).map(|i| i * 2654435761 % 100003).collect();
    let mut seen = BTreeMap::new();

    numbers.sort();
    for number in numbers {
        *seen.entry(format!("word {:>8}", number % 500)).or_insert(0) += 1;
    }
    seen.len()
}

fn main() {
    let count: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let other = std::thread::spawn(move || tally(count / 2));

    println!("{}", tally(count) + other.join().unwrap());
}

//! Where a dense storage's rows ought to lie, so that a word's rows are neighbours.
//!
//! Some indices of each word have a *seat*. A word's seats are neighbouring rows, in index order.
//! A member that is not in its seat, or has none, is a *stray*.
//!
//! ```text
//! index    0  1  2  3  4  5     0, 1 and 3 are seated.
//! seats    x  x  .  x  x  .     4 was removed, and a stray has filled its row.
//! members  x  x  x  x  .  .     2 came later, and lies wherever there was room.
//! row      b  b+1   b+2 b+3     b is the word's `first_row`.
//! ```
//!
//! No two seats are one row, and all lie below `end`. So whatever lies in a vacant seat, or from
//! `end` on, is a stray and may be moved.

use crate::mask::{WORD_BITS, hull};
use crate::walk::SHORTEST_SPAN;

#[derive(Clone, Copy, Default)]
pub(crate) struct Home {
    pub(crate) first_row: usize,
    pub(crate) seats: usize,
    pub(crate) members: usize,
    pub(crate) strays: usize,
}

impl Home {
    /// The row of the seat of `bit`, which is a word with one bit set.
    #[inline(always)]
    fn seat(&self, bit: usize) -> usize {
        let before = match self.seats {
            usize::MAX => bit.trailing_zeros(),
            seats => (seats & (bit - 1)).count_ones(),
        };
        self.first_row + before as usize
    }

    /// The first row of these members, if their rows are neighbours and in order.
    #[inline(always)]
    pub(crate) fn first_row_of(&self, bits: usize) -> Option<usize> {
        if self.strays & bits != 0 {
            None
        } else if self.seats == bits {
            Some(self.first_row)
        } else {
            (self.seats & hull(bits) == bits).then(|| self.seat(bits & bits.wrapping_neg()))
        }
    }
}

#[derive(Default)]
pub(crate) struct Homes {
    /// It reaches the word of every member.
    pub(crate) words: Vec<Home>,
    /// The row after the last seat, and the word that has that seat.
    end: usize,
    last_word: usize,
    strays: usize,
    /// The strays that have no seat, and the words that were seated out of order. Only sorting
    /// mends these, whereas the other strays leave when vacant seats are filled again.
    lasting: usize,
    /// What joins are taken to have lost so far to each of the two kinds of disorder.
    lost_to_lasting: usize,
    lost_to_vacancies: usize,
    /// Whether the latest sort found too few members in a word for spans, so that it gained little.
    is_scattered: bool,
}

/// How the words follow each other after a sort.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    Index,
    /// Each full word then starts on a cache line, so no vector load or store straddles two.
    FullWordsFirst,
}

/// A stray costs a join about as much as sorting this many small rows does.
const STRAY_COST: usize = 16;
/// How many times longer a sort is put off if the latest one gained little.
const SCATTERED_PATIENCE: usize = 16;
/// The same while many seats are vacant.
const VACANCY_PATIENCE: usize = 8;

#[inline(always)]
fn split(index: usize) -> (usize, usize) {
    (index / WORD_BITS, 1 << (index % WORD_BITS))
}

impl Homes {
    #[inline(always)]
    pub(crate) fn reach(&mut self, index: usize) {
        if self.words.len() <= index / WORD_BITS {
            self.grow(index / WORD_BITS + 1);
        }
    }

    #[cold]
    fn grow(&mut self, words: usize) {
        self.words.resize(words, Home::default());
    }

    /// Enters a new member among `len` rows, and returns its row. A stray that lies there has to
    /// move to the end.
    #[inline(always)]
    pub(crate) fn admit(&mut self, index: usize, len: usize) -> usize {
        let (word, bit) = split(index);
        let home = &mut self.words[word];
        home.members |= bit;
        if home.seats & bit != 0 {
            let seat = home.seat(bit);
            if seat <= len {
                self.lost_to_vacancies = 0;
                return seat;
            }
        } else if len == self.end
            && (home.seats == 0 || (word == self.last_word && bit > home.seats))
        {
            if home.seats == 0 {
                self.lasting += usize::from(word < self.last_word);
                (home.first_row, self.last_word) = (len, word);
            }
            home.seats |= bit;
            self.end += 1;
            return len;
        } else {
            self.lasting += 1;
        }
        home.strays |= bit;
        self.strays += 1;
        len
    }

    /// Whether members of `word` would get the seats that follow `len` rows.
    #[inline(always)]
    pub(crate) fn would_append(&self, word: usize, len: usize) -> bool {
        let Home { seats, members, .. } = self.words[word];
        len == self.end && seats | members == 0
    }

    /// [`admit`](Self::admit) for each of `bits`, where [`would_append`](Self::would_append) holds.
    #[inline(always)]
    pub(crate) fn append(&mut self, word: usize, bits: usize) {
        self.words[word] = Home { first_row: self.end, seats: bits, members: bits, strays: 0 };
        self.lasting += usize::from(word < self.last_word);
        (self.end, self.last_word) = (self.end + bits.count_ones() as usize, word);
    }

    #[inline(always)]
    pub(crate) fn dismiss(&mut self, index: usize) {
        let (word, bit) = split(index);
        let home = &mut self.words[word];
        self.strays -= usize::from(home.strays & bit != 0);
        self.lasting -= usize::from(home.seats & bit == 0);
        home.members &= !bit;
        home.strays &= !bit;
    }

    /// Notes that a member now lies in `row`.
    #[inline(always)]
    pub(crate) fn moved(&mut self, index: usize, row: usize) {
        let (word, bit) = split(index);
        let home = &mut self.words[word];
        let is_stray = home.seats & bit == 0 || home.seat(bit) != row;
        self.strays = self.strays + usize::from(is_stray) - usize::from(home.strays & bit != 0);
        home.strays = if is_stray { home.strays | bit } else { home.strays & !bit };
    }

    /// Gives new seats to the word of `index`, if that has just filled up with members that have
    /// none, and returns the first. The caller then moves the members there.
    #[inline(always)]
    pub(crate) fn reseat_if_full(&mut self, index: usize, len: usize) -> Option<usize> {
        let word = index / WORD_BITS;
        let home = &mut self.words[word];
        // A word that has most of its seats would leave too many behind.
        let is_due = home.members == !0
            && home.strays != 0
            && self.end + WORD_BITS <= len
            && home.seats.count_ones() as usize <= WORD_BITS / 4;
        if !is_due {
            return None;
        }
        self.strays -= home.strays.count_ones() as usize;
        self.lasting -= home.seats.count_zeros() as usize;
        self.lasting += usize::from(word < self.last_word);
        *home = Home { first_row: self.end, seats: !0, members: !0, strays: 0 };
        (self.end, self.last_word) = (self.end + WORD_BITS, word);
        Some(home.first_row)
    }

    /// The words that have members, in the order in which `reseat_all` seats them.
    pub(crate) fn in_order(&self, order: Order) -> Vec<usize> {
        let in_use = (0..self.words.len()).filter(|&word| self.words[word].members != 0);
        let (mut first, last): (Vec<_>, Vec<_>) =
            in_use.partition(|&word| order == Order::Index || self.words[word].members == !0);
        first.extend(last);
        first
    }

    /// Seats the members of `words`, which are all, in that order. The caller moves them there.
    pub(crate) fn reseat_all(&mut self, words: &[usize]) {
        *self = Self { words: std::mem::take(&mut self.words), ..Self::default() };
        self.words.iter_mut().for_each(|home| (home.seats, home.strays) = (home.members, 0));
        for &word in words {
            let home = &mut self.words[word];
            home.first_row = self.end;
            (self.end, self.last_word) = (self.end + home.members.count_ones() as usize, word);
        }
        self.is_scattered = self.end < words.len() * SHORTEST_SPAN as usize;
    }

    /// Takes every seat away and gives out no more, until `reseat_all`. A group has the rows then.
    pub(crate) fn suspend(&mut self, len: usize) {
        for home in &mut self.words {
            (home.seats, home.strays) = (0, home.members);
        }
        (self.end, self.strays, self.lasting) = (usize::MAX / 2, len, len);
    }

    /// Whether there is enough disorder among `len` rows that sorting may come to pay.
    #[inline(always)]
    pub(crate) fn is_untidy(&self, len: usize) -> bool {
        (self.strays + self.lasting) * 1024 > len + self.words.len() + 4096
    }

    /// Counts the disorder against one more join, and says whether the losses have come to what a
    /// sort costs. `row_cost` is 1 for a small row.
    pub(crate) fn sorting_pays(&mut self, len: usize, row_cost: usize) -> bool {
        // Strays that share a word share its loss, but a word is a bad one from its first.
        let lasting = self.lasting.min(len / 16 + 1);
        self.lost_to_lasting += lasting * STRAY_COST;
        self.lost_to_vacancies += self.strays * STRAY_COST / 4;
        let patience = if self.is_scattered { SCATTERED_PATIENCE } else { 1 };
        let cost = (len * row_cost + self.words.len()) * patience;
        // Sorting takes vacant seats away, which would make strays of those who come to fill them.
        let is_good_time = self.strays * 2 <= self.lasting * 3;
        self.lost_to_lasting >= cost * if is_good_time { 1 } else { VACANCY_PATIENCE }
            || self.lost_to_vacancies >= cost
            || self.strays * 8 >= cost
    }

    /// Panics unless the drawing above is true of these owners of the rows.
    #[cfg(test)]
    pub(crate) fn check(&self, owners: &[crate::Index]) {
        use crate::mask::ones;

        let (mut seats, mut strays, mut seatless) = (Vec::new(), 0, 0);
        for (word, home) in self.words.iter().enumerate() {
            assert_eq!(home.strays & !home.members, 0);
            assert_eq!(home.members & !home.seats & !home.strays, 0);
            for bit in ones(home.seats) {
                let seat = home.seat(1 << bit);
                let is_seated = owners.get(seat) == Some(&((word * WORD_BITS + bit) as u32));
                assert_eq!(is_seated, (home.members & !home.strays) >> bit & 1 == 1);
                seats.push(seat);
            }
            strays += home.strays.count_ones() as usize;
            seatless += (home.members & !home.seats).count_ones() as usize;
        }
        seats.sort_unstable();
        assert!(seats.is_sorted_by(|a, b| a < b) && seats.iter().all(|&seat| seat < self.end));
        assert!(strays == self.strays && seatless <= self.lasting);
    }
}

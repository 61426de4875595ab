//! Makes uniform random choices. quickcheck's own integers favour edge cases, so they do not serve.

use quickcheck::Gen;

pub trait Dice {
    /// One of `0..bound`, which must not be empty.
    fn below(&mut self, bound: usize) -> usize;

    fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high - low + 1)
    }

    fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// Each choice comes as often as its weight says.
    fn weighted<T: Clone>(&mut self, choices: &[(usize, T)]) -> T {
        let mut roll = self.below(choices.iter().map(|(weight, _)| weight).sum());
        let mut rest = choices.iter().skip_while(|(weight, _)| {
            let is_past = roll >= *weight;
            roll = roll.saturating_sub(*weight);
            is_past
        });
        rest.next().expect("the roll is below the total").1.clone()
    }
}

impl Dice for Gen {
    fn below(&mut self, bound: usize) -> usize {
        // `choose` is the only uniform draw that `Gen` offers.
        const BYTES: [u8; 256] = {
            let (mut bytes, mut index) = ([0; 256], 0);
            while index < bytes.len() {
                bytes[index] = index as u8;
                index += 1;
            }
            bytes
        };
        let mut draw =
            |choices: &[u8]| usize::from(*self.choose(choices).expect("the bound is positive"));
        match BYTES.get(..bound) {
            Some(choices) => draw(choices),
            None => (0..4).fold(0, |number, _| number << 8 | draw(&BYTES)) % bound,
        }
    }
}

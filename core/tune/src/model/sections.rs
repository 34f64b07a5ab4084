//! Divides a tune into the parts that a musician would call A, B and so on.

use super::{BarLine, Beats, Element, Tune};

impl Tune {
    /// Divides it at its `P:` labels if it has any, and otherwise at repeat signs and double bars.
    pub fn sections(&self) -> Vec<(char, Self)> {
        let parts = self.parts();
        let mut starts: Vec<(char, usize)> =
            parts.iter().map(|(label, range)| (*label, range.start)).collect();
        if starts.is_empty() {
            starts = ('A'..='Z').zip(self.section_starts()).collect();
        }
        // A pickup may stand before the first label.
        if let Some((_, start)) = starts.first_mut() {
            *start = 0;
        }
        let ends = starts.iter().skip(1).map(|&(_, start)| start).chain([self.elements.len()]);
        let section = |(&(label, start), end): (&(char, usize), usize)| {
            let elements = self.elements[start..end].to_vec();
            (label, Self { elements, ..Self::new(self.key, self.meter) })
        };
        starts.iter().zip(ends).map(section).collect()
    }

    fn section_starts(&self) -> Vec<usize> {
        // Less than this is a pickup.
        let least = self.meter.map_or(Beats::WHOLE, |meter| meter.bar_length()) * 2;
        let mut starts = vec![0];
        let mut length = Beats::ZERO;
        let mut in_repeat = false;
        for (index, element) in self.elements.iter().enumerate() {
            length += element.length().unwrap_or_default();
            let before_ending = matches!(self.elements.get(index + 1), Some(Element::Ending(_)));
            let next = match element {
                Element::Bar(BarLine::RepeatStart) => Some(index),
                Element::Bar(BarLine::RepeatEnd(_)) if !before_ending => Some(index + 1),
                Element::Bar(BarLine::Double) if !before_ending && !in_repeat => Some(index + 1),
                _ => None,
            };
            in_repeat = matches!(element, Element::Bar(BarLine::RepeatStart))
                || in_repeat && !matches!(element, Element::Bar(BarLine::RepeatEnd(_)));
            if length >= least
                && let Some(next) = next
            {
                starts.push(next);
                length = Beats::ZERO;
            }
        }
        if length < least && starts.len() > 1 {
            starts.pop();
        }
        starts
    }
}

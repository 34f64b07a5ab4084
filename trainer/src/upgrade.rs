//! Gives a style of format 1 models of notes and plans of its own, from its old model's samples.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use tunefinch_evolve::Name;
use tunefinch_evolve::jobs::{Choices, Sample};
use tunefinch_tune::measure::Grid;
use tunefinch_tune::melody::Melody;
use tunefinch_tune::style::Style;
use tunefinch_tune::{Tune, abc};

use crate::learner::TrainError;
use crate::notes::{NoteCorpus, NoteLearners};
use crate::onnx::{Model, Sessions};
use crate::sample_error::SampleError;
use crate::text::{Drawn, Sampler};

/// The texts that are drawn, and the most of them that are learned from.
const TEXTS: usize = 400;
const MOST_TUNES: usize = 150;
/// A model that writes fewer whole tunes than this has nothing to teach.
const LEAST_TUNES: usize = 10;
/// Cooler than a model was trained, so that more of its bars add up.
const TEMPERATURE: f32 = 0.7;
const EPOCHS: u32 = 4;

/// Why an old style could not be upgraded.
#[derive(Debug, thiserror::Error)]
pub enum UpgradeError {
    #[error(transparent)]
    Sampling(#[from] SampleError),
    #[error(transparent)]
    Training(#[from] TrainError),
}

/// Fine-tunes the models of notes that `style` has borrowed.
pub fn upgrade_style(style: &mut Style) -> Result<(), UpgradeError> {
    let Some(onnx) = &style.text_model else { return Ok(()) };
    let model = Model::from_onnx(onnx).map_err(SampleError::from)?;
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let sample = &Sample {
        constrained: false,
        temperature: TEMPERATURE,
        ..Sample::new(Name::built_in_style())
    };
    let read = |drawn| match drawn {
        Drawn::Text(text) => Some(tune_in(&text, model.card.dialect.is_none())),
        Drawn::Tune(..) => None,
    };
    let sampler = Sampler { style, model: &model, sample };
    let (texts, _) = sampler.draw(TEXTS, &mut Sessions::default(), &mut rng, || false, read)?;
    let mut tunes: Vec<Tune> = texts.into_iter().flatten().take(MOST_TUNES).collect();
    for tune in &mut tunes {
        style.harmoniser.harmonise(tune);
    }
    let Some(base) = style.note_models.as_ref().filter(|_| tunes.len() >= LEAST_TUNES) else {
        return Ok(());
    };

    let mut corpus = NoteCorpus::default();
    corpus.add(base.book, &tunes, || false).map_err(TrainError::from)?;
    let settings = Choices { epochs: Some(EPOCHS), ..Choices::default() }.settings(true);
    let learners = NoteLearners::new(Some(base), settings.architecture, &mut rng);
    style.note_models = Some(learners.run_all(&corpus, settings, base.book, &mut rng, |_| {})?);

    for plan in
        tunes.iter().filter_map(|tune| Melody::of(tune).ok()?.with_close().into_usual_plan())
    {
        let mut free = style.exemplars.iter_mut().filter(|exemplar| exemplar.plan.is_none());
        if let Some(exemplar) = free.find(|own| own.setting.pulse == plan.setting.pulse) {
            exemplar.plan = Some(plan);
        }
    }
    Ok(())
}

/// The tune in an old model's text, if its bars add up. Text that `is_marked` has no `L:` field,
/// and has letters from `h` to `w` and circled signs that stand for no notes.
fn tune_in(text: &str, is_marked: bool) -> Option<Tune> {
    let plain = |line: &str| {
        if !is_marked || line.starts_with(['M', 'K', 'R']) {
            return line.to_owned();
        }
        line.replace(|c: char| !c.is_ascii() || "hjklnopqrstw".contains(c), "")
    };
    let body: String = text.split_inclusive('\n').map(plain).collect();
    let unit = if is_marked { "L:1/8\n" } else { "" };
    abc::read_tune(&format!("X:1\n{unit}{body}")).ok().filter(|tune| Grid::of(tune).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_passed_over_and_a_tune_with_a_bad_bar_is_not_taken() {
        let text = "R:hornpipe\nM:2/4\nK:Em\n|:① \"Em\"EGBe|②jEGBe|③ E4:|\n";
        let tune = tune_in(text, true).unwrap();
        assert_eq!(tune.perform().unwrap().notes.len(), 18);
        assert_eq!(tune.rhythm.unwrap(), "hornpipe");
        assert_eq!(tune_in(&text.replace("jEGBe", "jEGB"), true), None);
    }
}

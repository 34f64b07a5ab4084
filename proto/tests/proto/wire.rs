//! Messages hold all that their types do, and what they leave out follows the job.

use tunefinch_evolve::jobs::{Compose, Discover, FitnessKind, JobReport, JobRequest, Sample, Work};
use tunefinch_evolve::melody::ComposedTune;
use tunefinch_evolve::novelty::Method;
use tunefinch_evolve::{Content, Entry, JobSnapshot, JobState, Name};
use tunefinch_proto::wire::job_request::Work as WireWork;
use tunefinch_proto::{Token, report, wire};
use tunefinch_sound::ctrnn::{Shape, Transfer};

use crate::examples::{descriptors, job, name, network, profile, tune, works};

fn read(work: WireWork) -> Result<Work, String> {
    let request = wire::JobRequest { work: Some(work), ..Default::default() };
    JobRequest::try_from(request).map(|request| request.work).map_err(|invalid| invalid.0)
}

#[test]
fn every_kind_of_job_comes_back_from_its_message_with_every_option() {
    for work in works() {
        let state = JobState::Waiting("for a worker".into());
        let snapshot = JobSnapshot { record: job(work), state, advice: Some("more".into()) };
        let mut sent = report(snapshot).unwrap();
        // A message says only once how much is done.
        sent.leader.as_mut().unwrap().share_done = sent.share_done as f32;
        assert_eq!(JobReport::try_from(wire::Job::from(sent.clone())).unwrap(), sent);
    }
}

#[test]
fn entries_come_back_from_their_messages() {
    let sound = Content::Sound(profile(), Some(network(2, 3, Transfer::Tanh)));
    let tune = Content::Tune(ComposedTune { sketch: Default::default(), ..tune() });
    for content in [sound, tune] {
        let sent = Entry { archive: name("mine"), job: 4, content, starred: true };
        assert_eq!(Entry::try_from(wire::Entry::from(sent.clone())).unwrap(), sent);
    }
}

#[test]
fn empty_message_asks_for_the_jobs_own_defaults() {
    let style = Name::built_in_style();
    for (message, usual) in [
        (WireWork::Discover(Default::default()), Work::Discover(Discover::new(Method::Improved))),
        (WireWork::Sample(Default::default()), Work::Sample(Sample::new(style.clone()))),
        (
            WireWork::Compose(Default::default()),
            Work::Compose(Compose::new(style, FitnessKind::Style)),
        ),
    ] {
        assert_eq!(read(message), Ok(usual));
    }
}

#[test]
fn first_favourite_sets_whatever_of_the_shape_is_not_given() {
    let favourites = [network(2, 9, Transfer::Tanh), network(3, 3, Transfer::TanhSine)];
    let shape = |hidden| {
        let favourites = favourites.iter().map(Into::into).collect();
        let message = wire::Discover { favourites, hidden, ..Default::default() };
        let Ok(Work::Discover(discover)) = read(WireWork::Discover(message)) else { panic!() };
        discover.shape
    };
    assert_eq!(shape(None), favourites[0].shape());
    assert_eq!(shape(Some(5)), Shape::new(2, 5, Transfer::Tanh).unwrap());
}

#[test]
fn message_that_makes_no_sense_says_why() {
    let favourites = vec![(&network(1, 1, Transfer::Tanh)).into()];
    let target = wire::Descriptors::from(descriptors());
    let short = wire::Descriptors { timbre: vec![0.0], ..target.clone() };
    let endless = wire::Descriptors { rms: f32::NAN, ..target.clone() };
    let usual = wire::Discover::default;
    for (message, reason) in [
        (wire::Discover { favourites, target: Some(target), ..usual() }, "only one of"),
        (wire::Discover { target: Some(short), ..usual() }, "expected 12 coefficients, not 1"),
        (wire::Discover { target: Some(endless), ..usual() }, "not finite"),
        (wire::Discover { paper_metrics: vec![3], ..usual() }, "unknown enumeration value 3"),
        (wire::Discover { hidden: Some(65), ..usual() }, "1 to 64 hidden neurons"),
    ] {
        let said = read(WireWork::Discover(message)).unwrap_err();
        assert!(said.contains(reason), "{said}");
    }
}

#[test]
fn token_is_one_plain_line_and_is_never_printed() {
    let token = Token::new(" 0123456789abcdef\r\n").unwrap();
    assert_eq!(token.header(), b"Bearer 0123456789abcdef");
    assert!(!format!("{token:?}").contains("0123"));
    for bad in ["", "short", "0123456789 abcdef", "0123456789\nabcdef", "0123456789abcdeé"] {
        assert!(Token::new(bad).is_err(), "{bad:?}");
    }
}

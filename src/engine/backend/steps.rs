//! Runs a tool's steps against a trial's state.

use std::ops::ControlFlow::{self, Break, Continue};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Map, Value, json};

use super::error::StepError;
use super::operations::{answer_of, failure_in, search};
use super::overlay::add_defaults;
use super::place::{Container, Insertion, Place};
use super::program::{Among, Operation, Program, Refusal, Selector, Step, Target};
use super::state::field_mut;
use super::template::{Scope, Template};
use super::{Answer, Backend, Request, State, Trouble};
use crate::evaluate::transcript::Outcome;

const MAX_STEPS: usize = 100_000;

/// A value, and where it stands in the state if it does.
type Found = (Value, Option<Place>);

pub struct Execution<'a> {
    backend: &'a Backend,
    request: &'a Request<'a>,
    pub state: State,
    /// A command or a closure has succeeded, which no later step can undo.
    pub ran_program: bool,
    scope: Scope,
    /// The names that stand for records of the state.
    places: Vec<(String, Place)>,
    answer: Answer,
    steps_taken: usize,
}

impl<'a> Execution<'a> {
    pub fn new(backend: &'a Backend, program: &Program, request: &'a Request<'a>, state: State) -> Self {
        let scope = Scope::new(request, &program.vars);
        let answer = Answer::Data(json!({"success": true}), Outcome::Ok);
        Self { backend, request, state, ran_program: false, scope, places: Vec::new(), answer, steps_taken: 0 }
    }

    pub async fn run(&mut self, program: &Program) -> Result<Answer, StepError> {
        Ok(match self.steps(&program.steps).await? {
            Break(answer) => answer,
            Continue(()) => std::mem::replace(&mut self.answer, Answer::Trouble(Trouble::NotFound)),
        })
    }

    fn steps<'b>(&'b mut self, steps: &'b [Step]) -> BoxFuture<'b, Result<ControlFlow<Answer>, StepError>> {
        async move {
            for step in steps {
                // A long loop never waits for anything, and would not notice an interrupt.
                tokio::task::coop::consume_budget().await;
                self.steps_taken += 1;
                if self.steps_taken > MAX_STEPS {
                    return Err(StepError::TooManySteps(MAX_STEPS));
                }
                let is_due =
                    step.condition.as_ref().map_or(Ok(true), |condition| condition.holds(&self.scope, &self.state))?;
                if is_due && let Break(answer) = self.step(step).await? {
                    return Ok(Break(answer));
                }
            }
            Ok(Continue(()))
        }
        .boxed()
    }

    async fn step(&mut self, step: &Step) -> Result<ControlFlow<Answer>, StepError> {
        let rejected =
            |error: String| Ok(Break(Answer::Trouble(Trouble::Rejected { error, suggestion: String::new() })));
        let found = match &step.operation {
            Operation::Get(which) => {
                self.select(which)?.into_iter().next().map(|(place, record)| (record.clone(), Some(place)))
            }
            Operation::Search { among, query, fields, limit } => {
                Some((self.search(among, query, fields, limit)?, None))
            }
            Operation::Insert { among, value, key } => {
                let mut record = self.value(value)?;
                if let Some(defaults) = self.backend.defaults.get(&among.written) {
                    add_defaults(&mut record, defaults);
                }
                let key = key.as_ref().map(|key| key.text(&self.scope, &self.state)).transpose()?;
                match self.container(among)?.insert(key, &record, &mut self.state)? {
                    Insertion::Placed(place) => {
                        self.refresh(&place);
                        Some((record, Some(place)))
                    }
                    Insertion::KeyTaken(taken) => return rejected(format!("{taken} already exists.")),
                }
            }
            Operation::Update { which, set } => self.update(which, set)?,
            Operation::Delete(which) => self.delete(which)?,
            Operation::Let(values) => {
                for (name, template) in values {
                    let value = self.value(template)?;
                    self.bind(name, &value, None);
                }
                return Ok(Continue(()));
            }
            Operation::Each { lists, steps } => return self.each(lists, steps).await,
            Operation::Returns(result, outcome) => {
                let result = self.value(result)?;
                return Ok(Break(match outcome {
                    Some(outcome) => Answer::Data(result, *outcome),
                    None => failure_in(&result, self.request.is_write).unwrap_or(Answer::Data(result, Outcome::Ok)),
                }));
            }
            Operation::Fail(refusal) => return self.refuse(refusal),
            Operation::Command(command) => {
                let result = command.run(self.request, &mut self.state).await?;
                // What it wrote may have moved any record.
                if command.access == Some(super::file::StateAccess::Write) {
                    self.places.clear();
                }
                if let Some(failure) = failure_in(&result, self.request.is_write) {
                    return Ok(Break(failure));
                }
                self.ran_program |= command.access.is_none();
                Some((result, None))
            }
            Operation::Native(function) => match function(self.request.args) {
                Ok(result) => {
                    self.ran_program = true;
                    Some((result, None))
                }
                Err(error) => return rejected(error),
            },
        };
        let Some((produced, place)) = found else {
            return step
                .otherwise
                .as_ref()
                .map_or(Ok(Break(Answer::Trouble(Trouble::NotFound))), |refusal| self.refuse(refusal));
        };
        if let Some(name) = &step.name {
            self.bind(name, &produced, place);
        }
        self.answer = answer_of(&step.operation, produced);
        Ok(Continue(()))
    }

    fn value(&self, template: &Template) -> Result<Value, StepError> {
        Ok(template.value(&self.scope, &self.state)?.unwrap_or_default())
    }

    fn refuse(&self, Refusal { error, suggestion }: &Refusal) -> Result<ControlFlow<Answer>, StepError> {
        let error = error.text(&self.scope, &self.state)?;
        let suggestion = suggestion.text(&self.scope, &self.state)?;
        Ok(Break(Answer::Trouble(Trouble::Rejected { error, suggestion })))
    }

    fn bind(&mut self, name: &str, value: &Value, place: Option<Place>) {
        self.scope.bind(name, value);
        self.places.retain(|(known, _)| known != name);
        self.places.extend(place.map(|place| (name.to_owned(), place)));
    }

    fn place_of(&self, name: &str) -> Result<&Place, StepError> {
        let named = self.places.iter().find(|(known, _)| known == name);
        named.map(|(_, place)| place).ok_or_else(|| StepError::NotInState(name.to_owned()))
    }

    /// After a write, updates the variables that refer to the written record.
    fn refresh(&mut self, written: &Place) {
        for (name, place) in self.places.iter().filter(|(_, place)| place.shares_record_with(written)) {
            if let Some(value) = place.read(&self.state) {
                self.scope.bind(name, value);
            }
        }
    }

    fn container(&self, among: &Among) -> Result<Container, StepError> {
        if among.is_nested
            && let Some((name, path)) = among.written.split_once('.')
        {
            return Ok(Container::Below(self.place_of(name)?.below(path.split('.')), among.written.clone()));
        }
        Ok(Container::Collection(among.written.clone()))
    }

    fn filter(&self, which: &Selector) -> Result<Map<String, Value>, StepError> {
        let Self { scope, state, .. } = self;
        let mut filter = Map::new();
        for (field, template) in &which.filter {
            let matcher = if field == "$exact" { template.value(scope, state) } else { template.matcher(scope, state) };
            filter.extend(matcher?.map(|matcher| (field.clone(), matcher)));
        }
        Ok(filter)
    }

    /// A condition on an omitted argument matches nothing. Dropping it would let a delete take every record.
    fn select(&self, which: &Selector) -> Result<Vec<(Place, &Value)>, StepError> {
        let filter = self.filter(which)?;
        if filter.len() < which.filter.len() {
            Ok(Vec::new())
        } else {
            self.container(&which.among)?.find(&filter, &self.state)
        }
    }

    fn search(
        &self,
        which: &Selector,
        query: &Template,
        fields: &[String],
        limit: &Template,
    ) -> Result<Value, StepError> {
        let query = query.text(&self.scope, &self.state)?;
        let limit = match self.value(limit)? {
            Value::Null => usize::MAX,
            limit => limit.as_f64().ok_or(StepError::Limit)? as usize,
        };
        let mut filter = self.filter(which)?;
        // Pydantic's optional arguments default to null, which means "any" as omitting does.
        filter.retain(|field, wanted| {
            !wanted.is_null()
                || which.filter.iter().any(|(name, written)| name == field && matches!(written, Template::Fixed(_)))
        });
        let records = self.container(&which.among)?.find(&filter, &self.state)?.into_iter().map(|(_, record)| record);
        Ok(search(records, &query, fields, limit))
    }

    /// Returns the first record, after the update.
    fn update(&mut self, which: &Target, set: &Template) -> Result<Option<Found>, StepError> {
        // A name keeps its old value through an update by `in` and `where`.
        let (places, written, is_by_name): (Vec<Place>, _, _) = match which {
            Target::Named(name, _) => (vec![self.place_of(name)?.clone()], name, true),
            Target::Matching(which) => (
                self.select(which)?.into_iter().map(|(place, _)| place).collect(),
                &which.among.written,
                which.among.is_nested,
            ),
        };
        let mut first = None;
        for place in places {
            let mut record = place.read(&self.state).cloned().ok_or_else(|| StepError::NotInState(written.clone()))?;
            self.scope.bind("record", &record);
            let changes = match self.value(set)? {
                Value::Object(changes) if record.is_object() => changes,
                _ => return Err(StepError::NoFields(written.clone())),
            };
            for (path, value) in changes {
                *field_mut(&mut record, &path).ok_or_else(|| StepError::NoSuchField(path.clone()))? = value;
            }
            first.get_or_insert_with(|| (record.clone(), Some(place.clone())));
            place.edit(&mut self.state, |old| *old = record);
            if is_by_name {
                self.refresh(&place);
            }
        }
        Ok(first)
    }

    fn delete(&mut self, which: &Selector) -> Result<Option<Found>, StepError> {
        let found = self.select(which)?;
        let first = found.first().map(|(_, record)| ((*record).clone(), None));
        let places: Vec<Place> = found.into_iter().map(|(place, _)| place).collect();
        for gone in places.iter().rev() {
            let from_list = gone.remove(&mut self.state);
            let named = std::mem::take(&mut self.places).into_iter();
            self.places =
                named.filter_map(|(name, place)| Some((name, place.after_removal_of(gone, from_list)?))).collect();
            self.refresh(gone);
        }
        Ok(first)
    }

    /// The items as they are before the first round.
    fn items(&self, name: &str, list: &Template) -> Result<Vec<Found>, StepError> {
        let container = match list.path().and_then(|path| path.split_once('.')) {
            Some(("state", collection)) if !collection.contains('.') => {
                Some(Container::Collection(collection.to_owned()))
            }
            Some((root, path)) => {
                self.place_of(root).ok().map(|place| Container::Below(place.below(path.split('.')), name.to_owned()))
            }
            None => None,
        };
        if let Some(container) = container {
            let found = container.find(&Map::new(), &self.state)?;
            return Ok(found.into_iter().map(|(place, item)| (item.clone(), Some(place))).collect());
        }
        match self.value(list)? {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok(items.into_iter().map(|item| (item, None)).collect()),
            Value::Object(map) => Ok(map.into_values().map(|item| (item, None)).collect()),
            _ => Err(StepError::NoItems(name.to_owned())),
        }
    }

    async fn each(&mut self, lists: &[(String, Template)], steps: &[Step]) -> Result<ControlFlow<Answer>, StepError> {
        let items = lists.iter().map(|(name, list)| self.items(name, list)).collect::<Result<Vec<_>, _>>()?;
        let rounds = items.first().map_or(1, Vec::len);
        if items.iter().any(|list| list.len() != rounds) {
            return Err(StepError::UnevenLists);
        }
        for round in 0..rounds {
            for ((name, _), list) in lists.iter().zip(&items) {
                let (item, place) = &list[round];
                // If an earlier round changed or moved the item, forget its place, so that no write hits the wrong
                // record.
                self.bind(name, item, place.clone().filter(|place| place.read(&self.state) == Some(item)));
            }
            if let Break(answer) = self.steps(steps).await? {
                return Ok(Break(answer));
            }
        }
        Ok(Continue(()))
    }
}

//! Who does a check's work: its scripts, or a workflow of the team's own.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;

use super::{PolicyValidator, templates::TemplateScope};
use crate::{
    model::{CheckScripts, JOB_WORKFLOW, RunScripts, SubmoduleMode},
    policy::{
        CheckTriggers, CheckWork, ContainerTemplate, MatrixCell, ScriptWork, TeamWorkflow,
        TemplatePiece, TextTemplate,
        diagnostic::suggest,
        limits::{MAX_RUN_SCRIPTS, MAX_SCRIPT_BYTES, MAX_WORKFLOW_INPUTS},
        raw::{RawCheck, RawContainer, RawWorkflow},
        yaml::{Located, YamlMap, YamlShape, YamlText},
    },
};

impl PolicyValidator<'_> {
    pub(super) fn work(
        &mut self,
        raw: &RawCheck,
        on: &CheckTriggers,
        scope: &TemplateScope<'_>,
    ) -> CheckWork {
        match &*raw.workflow {
            Some(workflow) => {
                self.refuse_script_keys(raw);
                CheckWork::Workflow(self.workflow(workflow, on, scope))
            }
            None => CheckWork::Exec(self.exec(raw, scope)),
        }
    }

    fn exec(&mut self, raw: &RawCheck, scope: &TemplateScope<'_>) -> ScriptWork {
        let id = scope.check;
        if raw.run.is_none() {
            self.error(id.at, format!("`{id}` has nothing to do"))
                .hint("add `run` with a script, or `workflow` with a file");
        }
        let env = raw.env.0.iter().flat_map(|(name, value)| [name, value]);
        let run = raw.run.as_ref().map_or_else(Vec::new, |list| self.nonempty_items(list));
        if let Some(extra) = run.get(MAX_RUN_SCRIPTS) {
            self.error(extra.at, format!("`run` has at most {MAX_RUN_SCRIPTS} scripts"));
        }
        if raw.benchmark.is_some()
            && let Some(second) = run.get(1)
        {
            self.error(second.at, "a benchmark's `run` is one script")
                .hint("put the commands on its lines");
        }
        let bytes: usize = raw.build.iter().chain(env).chain(&run).map(|text| text.len()).sum();
        if bytes > MAX_SCRIPT_BYTES {
            let most = MAX_SCRIPT_BYTES / 1024;
            self.error(id.at, format!("the scripts and `env` of `{id}` exceed {most} KiB"))
                .hint("move the script to a file in the repository, and run that");
        }
        raw.env.keys().for_each(|name| self.env_name(name));
        let job_workflow = raw.job_workflow.as_ref();
        let submodules = raw.submodules.as_ref();
        let reuse_for = self.reuse(raw);
        ScriptWork {
            scripts: CheckScripts {
                build: raw.build.as_ref().map(|text| self.script("build", text)),
                run: self.run_scripts(&run),
                shell: raw.shell.as_ref().map(|shell| shell.value),
                submodules: submodules.map_or(SubmoduleMode::None, |text| self.submodules(text)),
                lfs: raw.lfs.as_ref().is_some_and(|lfs| lfs.value),
                outputs: self.outputs(raw),
                shards: self.shards(raw),
                checkout: self.checkout(raw),
                is_reusable: reuse_for.is_some(),
            },
            reuse_for,
            env: self.templates(&raw.env, scope),
            container: raw.container.as_ref().and_then(|raw| self.container(raw, scope)),
            job_workflow: job_workflow.map_or(JOB_WORKFLOW.into(), |file| self.workflow_file(file)),
        }
    }

    fn run_scripts(&mut self, texts: &[YamlText]) -> RunScripts {
        match texts {
            [only] => RunScripts::One(self.script("run", only)),
            _ => RunScripts::Several(texts.iter().map(|text| self.script("run", text)).collect()),
        }
    }

    fn submodules(&mut self, text: &YamlText) -> SubmoduleMode {
        match text.to_ascii_lowercase().as_str() {
            "false" => SubmoduleMode::None,
            "true" => SubmoduleMode::TopLevel,
            "recursive" => SubmoduleMode::Recursive,
            other => {
                self.error(text.at, format!("unknown value `{text}`"))
                    .hint(suggest(other, ["true", "false", "recursive"]));
                SubmoduleMode::None
            }
        }
    }

    fn container(
        &mut self,
        raw: &RawContainer,
        scope: &TemplateScope<'_>,
    ) -> Option<ContainerTemplate> {
        let (image, options) = match &raw.value {
            YamlShape::Map(fields) => (Some(fields.image.clone()), fields.options.as_ref()),
            _ => (self.source.scalar(raw), None),
        };
        let Some(image) = image.filter(|image| !image.trim().is_empty()) else {
            self.error(raw.at, "the container has no image")
                .hint("write `container: IMAGE`, or `{ image: IMAGE, options: OPTIONS }`");
            return None;
        };
        Some(ContainerTemplate {
            image: self.template(&image, scope),
            options: options.map(|options| self.template(options, scope)),
        })
    }

    fn refuse_script_keys(&mut self, raw: &RawCheck) {
        let keys = [
            ("run", raw.run.as_ref().map(|value| value.at)),
            ("build", raw.build.as_ref().map(|value| value.at)),
            ("shell", raw.shell.as_ref().map(|value| value.at)),
            ("container", raw.container.as_ref().map(|value| value.at)),
            ("submodules", raw.submodules.as_ref().map(|value| value.at)),
            ("lfs", raw.lfs.as_ref().map(|value| value.at)),
            ("outputs", raw.outputs.as_ref().map(|value| value.at)),
            ("shards", raw.shards.as_ref().map(|value| value.at)),
            ("checkout", raw.checkout.as_ref().map(|value| value.at)),
            ("reuse", raw.reuse.as_ref().map(|value| value.at)),
            ("job-workflow", raw.job_workflow.as_ref().map(|value| value.at)),
            ("env", raw.env.keys().next().map(|name| name.at)),
        ];
        for (key, at) in keys {
            if let Some(at) = at {
                self.error(at, format!("a check with `workflow` cannot have `{key}`"))
                    .hint("the workflow does the work; pass it values under `workflow.inputs`");
            }
        }
    }

    fn workflow(
        &mut self,
        raw: &Located<RawWorkflow>,
        on: &CheckTriggers,
        scope: &TemplateScope<'_>,
    ) -> TeamWorkflow {
        if raw.file.is_none() {
            self.error(raw.at, "`workflow` has no `file`").hint("add one, as in `file: build.yml`");
        }
        if let Some(extra) = raw.inputs.keys().nth(MAX_WORKFLOW_INPUTS) {
            self.error(extra.at, format!("GitHub takes at most {MAX_WORKFLOW_INPUTS} inputs"));
        }
        let diagnostics_before = self.diagnostics.len();
        let inputs = self.templates(&raw.inputs, scope);
        for (name, value) in &raw.inputs.0 {
            let pieces = inputs[&name.value].pieces();
            if pieces.len() > 1 && pieces.contains(&TemplatePiece::OpenSeries) {
                self.error(value.at, "`${{ open-series }}` must be an input's whole value");
            }
        }
        let lacks_head = diagnostics_before == self.diagnostics.len()
            && !inputs.values().any(|value| value.uses(&TemplatePiece::HeadSha));
        if lacks_head && on.takes_pull_requests() {
            self.error(raw.at, format!("the workflow of `{}` never gets `head.sha`", scope.check))
                .hint("it would test its own branch; pass `${{ head.sha }}` as an input, and check that out");
        }
        let workflow = TeamWorkflow {
            file: raw.file.as_ref().map_or_else(String::new, |file| self.workflow_file(file)),
            git_ref: raw.git_ref.as_ref().map(|text| self.workflow_ref(text, scope)),
            job: raw.job.as_ref().map(|text| self.template(text, scope)),
            inputs,
        };
        if diagnostics_before == self.diagnostics.len()
            && !tells_cells_apart(&workflow, scope.cells)
        {
            let message = format!("the workflow cannot tell the cells of `{}` apart", scope.check);
            self.warn(raw.at, message).hint(
                "one run would decide several; pass `${{ matrix.NAME }}` in `inputs` or `job`",
            );
        }
        workflow
    }

    fn workflow_ref(&mut self, text: &YamlText, scope: &TemplateScope<'_>) -> TextTemplate {
        let template = self.template(text, scope);
        let not_refs = [TemplatePiece::HeadSha, TemplatePiece::BaseSha, TemplatePiece::Pr];
        if not_refs.iter().any(|piece| template.uses(piece)) {
            self.error(text.at, "GitHub dispatches a workflow only on a branch or a tag")
                .hint("remove `ref`, or write `${{ base.ref }}`; pass commits as inputs");
        }
        template
    }

    fn workflow_file(&mut self, text: &YamlText) -> String {
        let name = text.trim_start_matches("./").trim_start_matches(".github/workflows/");
        let stem = name.strip_suffix(".yml").or_else(|| name.strip_suffix(".yaml"));
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if !stem.is_some_and(|stem| !stem.is_empty() && stem.chars().all(is_plain)) {
            self.error(text.at, format!("`{text}` is not the name of a workflow file"))
                .hint("name a file directly under `.github/workflows`, such as `build.yml`");
        }
        name.into()
    }

    fn templates(
        &mut self,
        raw: &YamlMap<YamlText>,
        scope: &TemplateScope<'_>,
    ) -> BTreeMap<String, TextTemplate> {
        raw.0.iter().map(|(name, text)| (name.value.clone(), self.template(text, scope))).collect()
    }
}

fn tells_cells_apart(workflow: &TeamWorkflow, cells: &[MatrixCell]) -> bool {
    let templates = workflow.inputs.values().chain(&workflow.git_ref).chain(&workflow.job);
    let passed: BTreeSet<&String> = (templates.flat_map(|template| &template.0))
        .filter_map(|piece| if let TemplatePiece::Matrix(key) = piece { Some(key) } else { None })
        .collect();
    cells.iter().map(|cell| passed.iter().map(|key| cell.get(*key)).collect_vec()).all_unique()
}

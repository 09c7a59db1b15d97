//! The manifests hold only fields that Kubernetes knows, with the right types, and agree with each other.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Container, PodSpec, PodTemplateSpec, Service};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde::de::DeserializeOwned;
use std::fs;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../kubernetes");

fn read(file: &str) -> String {
    fs::read_to_string(format!("{FOLDER}/{file}")).unwrap()
}

/// The types skip a field that they do not know, so the skipped ones are collected.
fn parse<T: DeserializeOwned>(yaml: &str) -> Result<T, String> {
    // Read directly, the YAML number 8000 would be accepted where Kubernetes needs a string.
    let value: serde_norway::Value = serde_norway::from_str(yaml).map_err(|error| error.to_string())?;
    let mut unknown = Vec::new();
    let object = serde_ignored::deserialize(value, |path| unknown.push(path.to_string()));
    let object = object.map_err(|error| error.to_string())?;
    if unknown.is_empty() { Ok(object) } else { Err(format!("unknown fields: {}", unknown.join(", "))) }
}

fn manifests() -> (Deployment, Service, Job) {
    (parse(&read("server.yaml")).unwrap(), parse(&read("service.yaml")).unwrap(), parse(&read("shards.yaml")).unwrap())
}

fn pod(template: &PodTemplateSpec) -> &PodSpec {
    template.spec.as_ref().unwrap()
}

fn option<'a>(container: &'a Container, name: &str) -> &'a str {
    let value = container.args.iter().flatten().find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
    value.unwrap_or_else(|| panic!("{} has no {name}", container.name))
}

#[test]
fn no_manifest_is_left_out() {
    let mut files: Vec<_> = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    files.sort();
    assert_eq!(files, ["server.yaml", "service.yaml", "shards.yaml"]);
}

#[test]
fn mistakes_are_caught() {
    for (right, wrong, complaint) in [
        ("completionMode:", "completionmode:", "completionmode"),
        ("readOnlyRootFilesystem:", "readOnlyRootFileSystem:", "readOnlyRootFileSystem"),
        ("backoffLimitPerIndex: 0", "backoffLimitPerIndex: none", "invalid type"),
        ("name: shard", "name: 7", "invalid type"),
        ("batch/v1", "batch/v2", "batch/v2"),
    ] {
        let error = parse::<Job>(&read("shards.yaml").replace(right, wrong)).expect_err(wrong);
        assert!(error.contains(complaint), "{wrong}: {error}");
    }
}

#[test]
fn every_shard_runs_once_and_all_at_the_same_time() {
    let job = manifests().2.spec.unwrap();
    let shard = &pod(&job.template).containers[0];
    assert_eq!(job.completion_mode.as_deref(), Some("Indexed"));
    assert_eq!(job.parallelism, job.completions);
    assert_eq!(job.backoff_limit_per_index, Some(0));
    assert_eq!(option(shard, "--shard"), format!("$(JOB_COMPLETION_INDEX)/{}", job.completions.unwrap()));
    assert_eq!(option(shard, "--start-at"), "$(START_AT)");
    assert!(shard.env.iter().flatten().any(|variable| variable.name == "START_AT"));
}

#[test]
fn the_shards_reach_the_server_through_the_service() {
    let (server, service, job) = manifests();
    let (server, job) = (server.spec.unwrap(), job.spec.unwrap());
    let (name, service) = (service.metadata.name.unwrap(), service.spec.unwrap());
    let labels = &server.template.metadata.as_ref().unwrap().labels;
    assert_eq!((&server.selector.match_labels, &service.selector), (labels, labels));

    let container = &pod(&server.template).containers[0];
    let (listening, offered) = (&container.ports.as_ref().unwrap()[0], &service.ports.unwrap()[0]);
    assert_eq!(option(container, "--port"), listening.container_port.to_string());
    assert_eq!(offered.target_port, listening.name.clone().map(IntOrString::String));

    let target = pod(&job.template).containers[0].env.iter().flatten().find(|variable| variable.name == "TARGET");
    assert_eq!(target.unwrap().value, Some(format!("http://{name}:{}", offered.port)));
}

#[test]
fn each_pod_runs_a_scenario_that_exists() {
    let (server, _, job) = manifests();
    for template in [server.spec.unwrap().template, job.spec.unwrap().template] {
        let container = &pod(&template).containers[0];
        let mount = &container.volume_mounts.as_ref().unwrap()[0];
        assert!(pod(&template).volumes.iter().flatten().any(|volume| volume.name == mount.name));
        let script = container.args.as_ref().unwrap()[1].strip_prefix(&mount.mount_path).unwrap();
        assert!(fs::exists(format!("{FOLDER}/../scenarios{script}")).unwrap(), "{script}");
    }
}

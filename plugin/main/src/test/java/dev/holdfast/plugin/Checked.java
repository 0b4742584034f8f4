package dev.holdfast.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** The outcome of {@code holdfast-plugin check --output json}, run in this process. */
public record Checked(int status, JsonValue json) {
  public static Checked run(Path config, Path hostRoot, String... more) {
    Ran ran =
        Ran.plugin(
            "check",
            "--config",
            config,
            "--host-root",
            hostRoot,
            "--output",
            "json",
            List.of(more));
    return new Checked(ran.status(), Unchecked.get(() -> Json.parse(ran.out())));
  }

  /** Checks this text, saved under this name in the host's root. */
  public static Checked text(FakeHost host, String name, String config, String... more) {
    return run(
        Unchecked.get(() -> Files.writeString(host.root().resolve(name), config)),
        host.root(),
        more);
  }

  public List<String> resources() {
    return json.get("resources").items().stream()
        .map(resource -> resource.get("name").text())
        .toList();
  }

  public JsonValue resource(String name) {
    assertThat(resources()).as("resources, with %s", json.get("problems")).contains(name);
    return json.get("resources").items().get(resources().indexOf(name));
  }

  public List<String> ids(String name) {
    return resource(name).get("devices").items().stream()
        .map(device -> device.get("id").text())
        .toList();
  }

  public String explanation(String name) {
    return resource(name).get("explanation").items().stream()
        .map(JsonValue::text)
        .collect(Collectors.joining("\n"));
  }

  public List<String> errors() {
    return problems("error");
  }

  /** Notes included. */
  public List<String> warnings() {
    return problems("warning");
  }

  public List<String> answeredNodes() {
    return json.get("answer", "devices").items().stream()
        .map(node -> node.get("hostPath").text())
        .toList();
  }

  private List<String> problems(String severity) {
    return json.get("problems").items().stream()
        .filter(problem -> problem.get("severity").text().equals(severity))
        .map(problem -> problem.get("message").text())
        .toList();
  }
}

package dev.holdfast.e2e.lab;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.text.Json;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Helm on the lab node, with a copy of a chart that the node can read. */
public record Helm(Lab lab, Path chart) {
  public static Helm withChartOf(Lab lab, Path checkout) {
    Path chart = lab.scratch().resolve("chart-" + System.nanoTime());
    Shell.must(
        "cp",
        "-R",
        "--no-preserve=mode",
        checkout.resolve("deploy/chart").toString(),
        chart.toString());
    return new Helm(lab, chart);
  }

  /** With default values, but for the path of /sys and the words given. */
  public void install(String release, Map<String, String> files, String words) {
    run(
        "install "
            + release
            + " "
            + chart
            + " --set host.sysDir="
            + lab.host().path("/sys")
            + " -f "
            + valuesOf(files)
            + " "
            + words);
  }

  public void upgrade(String release, String words) {
    run("upgrade " + release + " " + chart + " --reuse-values " + words);
  }

  public void upgrade(String release, Map<String, String> files, String words) {
    upgrade(release, "-f " + valuesOf(files) + " " + words);
  }

  /** The words are split at spaces. */
  @CanIgnoreReturnValue
  public String run(String words) {
    return lab.exec(
        (requireNonNull(System.getenv("HELM"), "the scripts set HELM") + " -n kube-system " + words)
            .strip()
            .split(" +", -1));
  }

  private Path valuesOf(Map<String, String> files) {
    return Unchecked.get(() ->
        Files.writeString(
            lab.scratch().resolve("values.json"),
            Json.compact(Json.object().with("config", Json.object().with("files", files)))));
  }
}

package dev.holdfast.plugin.model;

import java.util.List;
import java.util.stream.Stream;

/** Everything that the node offers at one moment. {@code general} problems belong to no file. */
public record Snapshot(
    List<PublishedPool> offers,
    List<FileReport> files,
    List<Problem> general,
    boolean awaitsLabels) {
  public Snapshot {
    offers = List.copyOf(offers);
    files = List.copyOf(files);
    general = List.copyOf(general);
  }

  public List<Problem> problems() {
    return Stream.concat(files.stream().flatMap(file -> file.problems().stream()), general.stream())
        .toList();
  }

  public List<Pool> pools() {
    return offers.stream().map(PublishedPool::pool).toList();
  }

  /** False while the config leaves it unknown what to serve, which must halt a rollout. */
  public boolean isUsable() {
    return !awaitsLabels && (!offers.isEmpty() || problems().stream().noneMatch(Problem::isError));
  }
}

package dev.holdfast.plugin.tools;

import dev.holdfast.common.node.InstallationDirectory;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Flags;
import dev.holdfast.common.process.Flags.UsageException;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.capture.NodeIdentity;
import dev.holdfast.plugin.discovery.ConfiguredPools;
import dev.holdfast.plugin.settings.SharedFlags;
import java.io.Console;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads the flags of {@code check} and {@code capture}. */
public final class CheckFlags {
  private final SharedFlags shared;
  private final Flags flags;

  public CheckFlags(SharedFlags shared) {
    this.shared = shared;
    this.flags = shared.flags();
  }

  public Tool check() throws UsageException {
    String output = flags.last("output").orElse("text");
    Tool.Format format =
        switch (output) {
          case "json" -> Tool.Format.JSON;
          case "text" -> flags.isOn("verbose") ? Tool.Format.VERBOSE : Tool.Format.SHORT;
          default ->
              throw new UsageException("--output is " + Text.quote(output) + "; use text or json");
        };
    return new Tool.Check(subject(), allocation(), expectations(), flags.isOn("strict"), format);
  }

  public Tool capture() throws UsageException {
    Optional<Path> file = flags.last("output").filter(name -> !name.equals("-")).map(Path::of);
    if (file.isEmpty()
        && Optional.ofNullable(System.console()).filter(Console::isTerminal).isPresent()) {
      throw new UsageException(
          "a terminal would spoil the archive; redirect the output to a file, with no -t on kubectl"
              + " exec, or give --output FILE");
    }
    return new Tool.Capture(subject(), file);
  }

  private Tool.Subject subject() throws UsageException {
    NodeIdentity given = new NodeIdentity(flags.last("node-name"), labels());
    // Only a pod has a node name, so elsewhere no state of this machine is looked at.
    NodeIdentity own =
        new NodeIdentity(
            shared.nodeName(),
            shared
                .nodeName()
                .flatMap(_ ->
                    ConfiguredPools.storedLabels(
                        InstallationDirectory.existing(NodePaths.from(shared.environment())))));
    return new Tool.Subject(shared.config(), shared.families(), hostRoot(), own, given);
  }

  private Path hostRoot() {
    // Outside the pod there is no /host, so this machine itself is checked.
    boolean inPod =
        flags.last("host-root").isPresent()
            || shared.environment().text("HOLDFAST_HOST_ROOT").isPresent()
            || Files.isDirectory(shared.hostRoot());
    return inPod ? shared.hostRoot() : Path.of("/");
  }

  private Optional<Map<String, String>> labels() throws UsageException {
    Map<String, String> labels = new TreeMap<>();
    for (String label : flags.all("node-label")) {
      // No label has a comma, so the list that "kubectl get nodes --show-labels" prints works too.
      for (String item : label.split(",", -1)) {
        String[] pair = pair("node-label", item, "KEY=VALUE");
        labels.put(pair[0], pair[1]);
      }
    }
    return labels.isEmpty() ? Optional.empty() : Optional.of(labels);
  }

  private List<Tool.Expectation> expectations() throws UsageException {
    List<Tool.Expectation> expectations = new ArrayList<>();
    for (String value : flags.all("expect")) {
      if (!value.matches("[^=,/]+/[^=,/]+=(adapters:)?[0-9]{1,9}")) {
        throw new UsageException(
            "--expect is "
                + Text.quote(value)
                + "; write one resource's full name and its count, as in rdma/hca=1000 or"
                + " rdma/hca=adapters:8, with no @label");
      }
      String[] pair = value.split("=", 2);
      String count = pair[1].replace("adapters:", "");
      expectations.add(
          new Tool.Expectation(pair[0], Integer.parseInt(count), !count.equals(pair[1])));
    }
    return expectations;
  }

  private Optional<Tool.Allocation> allocation() throws UsageException {
    List<String> values = flags.all("allocate");
    if (values.isEmpty()) {
      return Optional.empty();
    }
    if (values.size() > 1) {
      throw new UsageException("--allocate is given more than once; run check once per resource");
    }
    String[] pair = pair("allocate", values.getFirst(), "NAME=ID,ID");
    List<String> ids = Stream.of(pair[1].split(",", -1)).map(String::strip).toList();
    return Optional.of(new Tool.Allocation(pair[0], ids));
  }

  private static String[] pair(String flag, String value, String form) throws UsageException {
    String[] pair = value.split("=", 2);
    if (pair.length != 2 || pair[0].isEmpty()) {
      throw new UsageException("--" + flag + " is " + Text.quote(value) + "; write it as " + form);
    }
    return pair;
  }
}

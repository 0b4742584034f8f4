package dev.holdfast.common.node;

import dev.holdfast.common.process.Environment;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One installation of Holdfast: the namespace and name of its DaemonSet. */
public record Installation(String namespace, String name) {
  private static final String VARIABLE = "HOLDFAST_RELEASE";
  private static final Pattern FORM = Pattern.compile("([-a-z0-9]{1,63})/([-a-z0-9.]{1,57})");

  public static Optional<Installation> from(Environment environment) {
    Optional<String> text = environment.text(VARIABLE);
    Optional<Installation> installation =
        text.map(FORM::matcher)
            .filter(Matcher::matches)
            .map(form -> new Installation(form.group(1), form.group(2)));
    if (text.isPresent() && installation.isEmpty()) {
      environment.fault(
          VARIABLE,
          text.get(),
          "write the DaemonSet's namespace/name, such as kube-system/holdfast");
    }
    return installation;
  }

  /**
   * How many of these pods, given as namespace/name, are this installation's. The DaemonSet
   * controller adds five characters to the name.
   */
  public long countPods(List<String> pods) {
    return pods.stream()
        .filter(Pattern.compile(Pattern.quote(this + "-") + "[a-z0-9]{5}").asMatchPredicate())
        .count();
  }

  @Override
  public String toString() {
    return namespace + "/" + name;
  }
}

package dev.holdfast.watchdog;

import dev.holdfast.common.process.Environment;
import dev.holdfast.common.vendor.SocketEntry;
import dev.holdfast.watchdog.alarm.PodSelector;
import dev.holdfast.watchdog.expect.ExpectRule;
import dev.holdfast.watchdog.observe.DraView;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What is set up for other vendors' plugins and drivers.
 *
 * @param drivers the DRA drivers in WATCHDOG_EXPECT
 * @param deletePod by resource, the pod that may be deleted
 * @param withRemedy the resources that are another vendor's because they have a remedy
 */
public record ThirdPartySettings(
    List<SocketEntry> reconnect,
    Set<String> drivers,
    Map<String, PodSelector> deletePod,
    Optional<Duration> deleteUnhealthyAfter,
    Set<String> withRemedy,
    Path registryDir) {
  private static final String NAMESPACE = "WATCHDOG_DELETE_POD_NAMESPACE";
  private static final String SELECTOR = "WATCHDOG_DELETE_POD_SELECTOR";
  // No label's value has a slash, so one after = means that a comma stands between two entries.
  private static final Pattern ENTRY =
      Pattern.compile("([^=\\s]+)\\s*=\\s*([^/\\s]+)/((?!.*=[^,]*/)[^,].*)");

  static ThirdPartySettings from(
      Environment environment, boolean ownPlugin, List<ExpectRule> expect, Path kubeletRoot) {
    List<SocketEntry> reconnect = SocketEntry.from(environment, "WATCHDOG_RECONNECT");
    Map<String, PodSelector> deletePod = deletePods(environment);
    Set<String> withRemedy = new TreeSet<>(deletePod.keySet());
    reconnect.forEach(entry -> withRemedy.add(entry.resource()));
    Set<String> named = expect.stream().map(ExpectRule::resource).collect(Collectors.toSet());
    Set<String> drivers =
        Stream.concat(named.stream(), withRemedy.stream())
            .filter(DraView::isDriver)
            .collect(Collectors.toSet());
    drivers.stream()
        .filter(driver -> !named.contains(driver))
        .forEach(driver ->
            environment.fault(
                "a name in WATCHDOG_DELETE_PODS", driver, "add it to WATCHDOG_EXPECT"));
    // WATCHDOG_DELETE_POD_NAMESPACE and WATCHDOG_DELETE_POD_SELECTOR apply only to resources that
    // the operator has named as another vendor's.
    Set<String> covered = new TreeSet<>(withRemedy);
    covered.addAll(ownPlugin ? drivers : named);
    defaultPod(environment, ownPlugin && covered.isEmpty())
        .ifPresent(pod -> covered.forEach(resource -> deletePod.putIfAbsent(resource, pod)));
    return new ThirdPartySettings(
        reconnect,
        drivers,
        Map.copyOf(deletePod),
        deleteUnhealthyAfter(environment, deletePod),
        withRemedy,
        environment
            .path("WATCHDOG_REGISTRY_DIR", kubeletRoot.resolve("plugins_registry").toString())
            .toAbsolutePath());
  }

  boolean callsSockets() {
    return !reconnect.isEmpty() || !drivers.isEmpty();
  }

  private static Optional<Duration> deleteUnhealthyAfter(
      Environment environment, Map<String, PodSelector> deletePod) {
    String name = "WATCHDOG_DELETE_UNHEALTHY_AFTER";
    Optional<String> text = environment.text(name);
    if (text.isPresent() && deletePod.isEmpty()) {
      environment.fault(name, text.get(), "also name the pod to delete, in WATCHDOG_DELETE_PODS");
    }
    return text.map(_ -> environment.duration(name, Duration.ofMinutes(5), Duration.ofSeconds(1)));
  }

  /** Semicolons separate the entries, because a selector may have commas. */
  private static Map<String, PodSelector> deletePods(Environment environment) {
    Map<String, PodSelector> pods = new HashMap<>();
    var _ =
        environment.list(
            "WATCHDOG_DELETE_PODS",
            ';',
            text -> {
              Matcher entry = ENTRY.matcher(text);
              if (!entry.matches() || !Settings.DNS_NAME.matcher(entry.group(2)).matches()) {
                throw new IllegalArgumentException(
                    "write it as RESOURCE=NAMESPACE/SELECTOR, such as"
                        + " example.com/gpu=kube-system/app=my-plugin, with ; between entries");
              }
              PodSelector pod = new PodSelector(entry.group(2), entry.group(3));
              if (pods.put(ExpectRule.name(entry.group(1)), pod) != null) {
                throw new IllegalArgumentException("the resource has an entry already; keep one");
              }
              return pod;
            });
    return pods;
  }

  private static Optional<PodSelector> defaultPod(Environment environment, boolean onlyOwn) {
    String namespace = environment.text(NAMESPACE).orElse("");
    String selector = environment.text(SELECTOR).orElse("");
    if (namespace.isEmpty() && selector.isEmpty()) {
      return Optional.empty();
    }
    if (!Settings.DNS_NAME.matcher(namespace).matches()) {
      environment.fault(NAMESPACE, namespace, "set it to the namespace of the plugin's pods");
    }
    if (selector.isEmpty()) {
      environment.fault(
          SELECTOR, selector, "set it to the labels of the plugin's pods, such as app=my-plugin");
    } else if (onlyOwn) {
      environment.fault(
          SELECTOR,
          selector,
          "beside Holdfast's plugin, name the resource with WATCHDOG_DELETE_PODS");
    }
    return Optional.of(new PodSelector(namespace, selector));
  }
}

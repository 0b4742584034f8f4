package dev.holdfast.plugin.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.model.Limits;
import dev.holdfast.plugin.syntax.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds configs deeper down in a document, as in an operator's resource or a chart's values. */
final class NestedConfigs {
  /** A value, and the keys that lead to it. */
  private record Found(@Nullable Found parent, String key, Value value) {
    String path(String separator) {
      String own = Text.shorten(key, 253);
      return parent == null || parent.parent() == null
          ? own
          : parent.path(separator) + separator + own;
    }
  }

  /** These describe an object, and may hold old copies of its spec. */
  private static final Set<String> SKIPPED = Set.of("metadata", "status");

  private final List<Found> all = new ArrayList<>();
  private final Pattern familyKey;

  NestedConfigs(List<Value> documents, List<Family> families) {
    documents.forEach(document -> collect(new Found(null, "", document)));
    String keys = families.stream().map(Family::key).collect(Collectors.joining("|"));
    familyKey =
        Pattern.compile("(?im)(^|[{,\\[])[ \\t]*+[\"']?(" + keys + ")[\"']?(\\]\\]|[ \\t]*+[:=])");
  }

  /** The texts that have a family's key, each named {@code file[keys/that/lead/to/it]}. */
  List<ConfigText> texts(String file) {
    return configTexts()
        .map(found ->
            ConfigText.decode(file + "[" + found.path("/") + "]", text(found).getBytes(UTF_8)))
        .toList();
  }

  /** The objects that have a container's arguments. */
  List<Value> containers() {
    return all.stream().filter(NestedConfigs::hasArguments).map(Found::value).toList();
  }

  /** The first key that holds a config in any form, for a refusal to name. */
  Optional<String> firstKey(Predicate<Value> hasFlags) {
    return Stream.of(
            configTexts().map(found -> found.path(".")),
            all.stream()
                .filter(found -> hasArguments(found) && hasFlags.test(found.value()))
                .map(found -> found.path(".") + ".args"),
            all.stream().filter(this::isConfig).map(found -> found.path(".")))
        .flatMap(paths -> paths)
        .findFirst();
  }

  /** A family's key with objects under it. A selector that is also called "devices" has texts. */
  private boolean isConfig(Found found) {
    return found.value() instanceof Value.Mapping mapping
        && mapping.entries().stream()
            .filter(entry -> familyKey.matcher(entry.key() + ":").matches())
            .map(entry ->
                entry.value() instanceof Value.Sequence list && !list.items().isEmpty()
                    ? list.items().getFirst()
                    : entry.value())
            .anyMatch(Value.Mapping.class::isInstance);
  }

  private Stream<Found> configTexts() {
    // Aliases can repeat one long text many times.
    Map<String, Boolean> searched = new HashMap<>();
    return all.stream()
        .filter(
            found -> searched.computeIfAbsent(text(found), text -> familyKey.matcher(text).find()))
        .limit(Limits.FILES + 1);
  }

  private void collect(Found parent) {
    List<Found> children =
        switch (parent.value()) {
          case Value.Scalar _ -> List.of();
          case Value.Mapping mapping ->
              mapping.entries().stream()
                  .filter(entry -> !SKIPPED.contains(entry.key()))
                  .map(entry -> new Found(parent, entry.key(), entry.value()))
                  .toList();
          case Value.Sequence list ->
              IntStream.range(0, list.items().size())
                  .mapToObj(i -> new Found(parent, Integer.toString(i), list.items().get(i)))
                  .toList();
        };
    all.addAll(children);
    children.forEach(this::collect);
  }

  private static boolean hasArguments(Found found) {
    return found.value() instanceof Value.Mapping mapping
        && Stream.of("args", "command").anyMatch(key -> mapping.get(key).isPresent());
  }

  private static String text(Found found) {
    return found.value().asScalar().map(Value.Scalar::text).orElse("");
  }
}

package dev.holdfast.plugin.family;

import dev.holdfast.common.text.Spelling;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Fields;
import dev.holdfast.plugin.syntax.Value;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The {@code nodeSelector} at the top of a config file. With no labels it selects every node.
 *
 * @param anyLabel whether one label is enough, as in CPU-Pooler's files
 * @param valid false if it has an error; its file then serves nowhere
 */
public record NodeSelector(Map<String, String> labels, boolean anyLabel, boolean valid) {
  public static final String KEY = "nodeSelector";
  public static final NodeSelector NONE = new NodeSelector(Map.of(), false, true);

  private static final String WORD = "[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?";
  private static final Pattern LABEL =
      Pattern.compile("([a-z0-9][-a-z0-9.]{0,252}/)?" + WORD + "=(" + WORD + ")?");

  public NodeSelector {
    labels = Collections.unmodifiableMap(new TreeMap<>(labels));
  }

  /** Call this before any other key is read, since an error so far makes it invalid. */
  public static NodeSelector read(Fields top, boolean anyLabel) {
    Map<String, String> labels = new TreeMap<>();
    top.get(KEY).ifPresent(field -> readLabels(field, labels));
    if (labels.isEmpty()) {
      // A file without a selector serves every node, so a typo must not pass for its absence.
      top.self()
          .entries()
          .forEach((key, field) -> {
            if (isMisspelt(key, field.value(), top)) {
              field.error(
                  "rejects the file, which would otherwise apply to every node; write " + KEY);
              top.ignore(key);
              if (field.value() instanceof Value.Mapping) {
                readLabels(field, labels);
              }
            }
          });
    }
    return new NodeSelector(labels, anyLabel, !top.self().hasErrors());
  }

  /**
   * Reports each selector below the top of a file, and returns whether there is one. Ignoring it
   * would give the file's pools to every node.
   */
  public static boolean reportMisplaced(Field root) {
    List<Field> misplaced = children(root).flatMap(NodeSelector::selectorsIn).toList();
    misplaced.forEach(field ->
        field.error(
            "is at the wrong level, where it selects no nodes, so the file is rejected; move it to"
                + " the top of the file, and give pools for other nodes a file of their own"));
    return !misplaced.isEmpty();
  }

  private static Stream<Field> selectorsIn(Field parent) {
    Stream<Field> own =
        parent.value() instanceof Value.Mapping
            ? parent.entries().entrySet().stream()
                .filter(entry -> entry.getKey().equalsIgnoreCase(KEY))
                .map(Map.Entry::getValue)
            : Stream.empty();
    return Stream.concat(own, children(parent).flatMap(NodeSelector::selectorsIn));
  }

  /** The keys in an SR-IOV pool's additionalInfo are the user's own, so it is not searched. */
  private static Stream<Field> children(Field parent) {
    return switch (parent.value()) {
      case Value.Scalar _ -> Stream.empty();
      case Value.Sequence _ -> parent.items().stream();
      case Value.Mapping _ ->
          parent.entries().entrySet().stream()
              .filter(entry -> !entry.getKey().equalsIgnoreCase("additionalInfo"))
              .map(Map.Entry::getValue);
    };
  }

  public boolean isEmpty() {
    return labels.isEmpty();
  }

  public boolean matches(Map<String, String> node) {
    return isEmpty() || holds(pair -> pair.getValue().equals(node.get(pair.getKey())));
  }

  /** False if it asks for a label that Kubernetes allows on no Node. */
  public boolean canMatch() {
    return isEmpty() || holds(pair -> isLabel(pair.getKey(), pair.getValue()));
  }

  /** Of two files that define a resource, the higher one serves it. CPU files do not compete. */
  public int precedence() {
    return anyLabel ? 0 : labels.size();
  }

  private boolean holds(Predicate<Map.Entry<String, String>> test) {
    return anyLabel
        ? labels.entrySet().stream().anyMatch(test)
        : labels.entrySet().stream().allMatch(test);
  }

  private static boolean isMisspelt(String key, Value value, Fields top) {
    // A pool's selectors, written one level too high, have lists.
    boolean hasLists =
        value instanceof Value.Mapping mapping
            && mapping.entries().stream()
                .anyMatch(entry -> entry.value() instanceof Value.Sequence);
    return !top.matches(KEY, key) && Spelling.resembles(key, KEY) && !hasLists;
  }

  private static void readLabels(Field selector, Map<String, String> labels) {
    selector
        .entries()
        .forEach((key, field) ->
            (field.value().isNull() ? Optional.of("") : field.literal())
                .ifPresent(value -> {
                  labels.put(key, value);
                  if (!isLabel(key, value)) {
                    field.warning(
                        Text.quote(key + "=" + value)
                            + " matches nothing, because no Node can have that label; write one key"
                            + " and one value, as \"kubectl get nodes --show-labels\" shows them");
                  }
                }));
  }

  private static boolean isLabel(String key, String value) {
    return LABEL.matcher(key + "=" + value).matches();
  }
}

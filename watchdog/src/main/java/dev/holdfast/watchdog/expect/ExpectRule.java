package dev.holdfast.watchdog.expect;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.process.Environment;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.observe.DraView;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One entry of WATCHDOG_EXPECT: {@code name=source}, optionally followed by {@code @label} or
 * {@code @label=value}. The name is a resource's, or {@code dra:DRIVER}.
 */
public record ExpectRule(
    String resource, Source source, Optional<String> label, Optional<String> labelValue) {
  private static final Pattern ENTRY =
      Pattern.compile("([^=@]+)=([^@]+)(?:@([\\w./-]+)(?:=([\\w.-]*))?)?");
  private static final Pattern DRIVER =
      Pattern.compile("[A-Za-z0-9]([-A-Za-z0-9.]{0,61}[A-Za-z0-9])?");
  private static final Pattern LABEL =
      Pattern.compile("label:([\\w./-]+)(?:\\*([1-9][0-9]{0,4}))?");
  private static final Pattern PCI =
      Pattern.compile(
          "pci:(?:0x)?([0-9a-f]{4}):(?:0x)?((?:[0-9a-f]{2}){1,3})(?:\\*([1-9][0-9]{0,4}))?",
          Pattern.CASE_INSENSITIVE);

  /** Where the count comes from. */
  public sealed interface Source {}

  /** {@code 8} */
  public record Fixed(int count) implements Source {}

  /** {@code label:nvidia.com/gpu.count*4} */
  public record FromLabel(String key, int multiplier) implements Source {}

  /** {@code pci:10de:03*4}: the functions of this vendor whose class starts with these digits. */
  public record FromPci(String vendor, String classPrefix, int multiplier) implements Source {}

  /** {@code max}: the most that this node has had. */
  public record Highest() implements Source {}

  /**
   * {@code adapters:8}: a shared pool's working adapters. Its devices have an entry of their own.
   */
  public record Adapters(int count) implements Source {}

  /** Reports each entry that cannot be read as a fault of the environment. */
  public static List<ExpectRule> from(Environment environment, String variable) {
    return environment.list(
        variable, ',', entry -> parse(entry.replaceAll("\\s*([=@*])\\s*", "$1")));
  }

  /** Expects the most that this node has had. */
  static ExpectRule highest(String resource) {
    return new ExpectRule(resource, new Highest(), Optional.empty(), Optional.empty());
  }

  /**
   * Checks the name of a resource, or of a DRA driver. Throws {@link IllegalArgumentException},
   * with a message for the user.
   */
  public static String name(String text) {
    if (!DraView.isDriver(text)) {
      return ResourceName.parse(text).toString();
    }
    if (!DRIVER.matcher(text.substring(DraView.PREFIX.length())).matches()) {
      throw new IllegalArgumentException(
          "write the driver's name as kubectl get resourceslices shows it, as in"
              + " dra:gpu.example.com");
    }
    return text;
  }

  private static ExpectRule parse(String text) {
    if (DraView.isDriver(text) && !text.contains("=")) {
      return highest(name(text));
    }
    Matcher entry = ENTRY.matcher(text);
    if (!entry.matches()) {
      throw new IllegalArgumentException(
          "write it as name=count, or as name=count@label=value for some nodes only");
    }
    return new ExpectRule(
        name(entry.group(1)),
        source(entry.group(2)),
        Optional.ofNullable(entry.group(3)),
        Optional.ofNullable(entry.group(4)));
  }

  private static Source source(String text) {
    Matcher label = LABEL.matcher(text);
    Matcher pci = PCI.matcher(text);
    if (text.matches("[0-9]{1,9}")) {
      return new Fixed(Integer.parseInt(text));
    }
    if (label.matches()) {
      return new FromLabel(label.group(1), multiplier(label.group(2)));
    }
    if (pci.matches()) {
      return new FromPci(
          pci.group(1).toLowerCase(Locale.ROOT),
          pci.group(2).toLowerCase(Locale.ROOT),
          multiplier(pci.group(3)));
    }
    if (text.matches("adapters:\\s*[0-9]{1,4}")) {
      return new Adapters(Integer.parseInt(text.substring("adapters:".length()).strip()));
    }
    if (text.equals("max")) {
      return new Highest();
    }
    throw new IllegalArgumentException(
        "the count must be a whole number, max, adapters:N, label:KEY or pci:VENDOR:CLASS, the last"
            + " two optionally followed by *N");
  }

  private static int multiplier(@Nullable String digits) {
    return digits == null ? 1 : Integer.parseInt(digits);
  }

  /** Names each resource that has an entry which an earlier one keeps from ever applying. */
  static List<Finding> deadEntries(List<ExpectRule> rules) {
    return IntStream.range(0, rules.size())
        .filter(i -> rules.subList(0, i).stream().anyMatch(earlier -> earlier.hides(rules.get(i))))
        .mapToObj(i -> rules.get(i).resource())
        .distinct()
        .<Finding>map(resource ->
            new Finding.Notice(
                Symptom.CONFIG_REJECTED,
                "WATCHDOG_EXPECT has an entry for "
                    + resource
                    + " that never applies, because an earlier one covers all of its nodes. Put"
                    + " the entries for fewer nodes first."))
        .toList();
  }

  private boolean hides(ExpectRule later) {
    return resource.equals(later.resource)
        && countsAdapters() == later.countsAdapters()
        && (label.isEmpty()
            || (label.equals(later.label)
                && (labelValue.isEmpty() || labelValue.equals(later.labelValue))));
  }

  public boolean countsAdapters() {
    return source instanceof Adapters;
  }

  boolean appliesTo(Map<String, String> labels) {
    return label.isEmpty()
        || (labels.containsKey(label.get())
            && labelValue.map(value -> value.equals(labels.get(label.get()))).orElse(true));
  }
}

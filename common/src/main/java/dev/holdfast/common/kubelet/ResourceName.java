package dev.holdfast.common.kubelet;

import dev.holdfast.common.text.Text;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** An extended resource's name, such as {@code rdma/a}, valid by the kubelet's rules. */
public record ResourceName(String domain, String name) implements Comparable<ResourceName> {
  private static final int MAX_DOMAIN = 244;
  private static final int MAX_NAME = 63;
  private static final Pattern LABEL = Pattern.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?");
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?");

  public ResourceName {
    Optional<String> fault = domainFault(domain).or(() -> nameFault(name));
    if (fault.isPresent()) {
      throw new IllegalArgumentException(fault.get());
    }
  }

  /**
   * Throws {@link IllegalArgumentException}, with a message for the user, if the name is invalid.
   */
  public static ResourceName parse(String text) {
    int slash = text.indexOf('/');
    if (slash < 0) {
      throw new IllegalArgumentException(
          Text.quote(text) + " is not a resource name; write it as domain/name");
    }
    return new ResourceName(text.substring(0, slash), text.substring(slash + 1));
  }

  /** Why the kubelet would reject this domain. */
  public static Optional<String> domainFault(String domain) {
    if (domain.length() > MAX_DOMAIN
        || !Stream.of(domain.split("\\.", -1)).allMatch(LABEL.asMatchPredicate())) {
      return Optional.of(
          Text.quote(domain)
              + " is not a valid resource domain; use up to "
              + MAX_DOMAIN
              + " lower-case letters, digits, hyphens and dots, as in example.com");
    }
    if (domain.endsWith("kubernetes.io") || domain.startsWith("requests.")) {
      return Optional.of(
          "the domain " + Text.quote(domain) + " is reserved by Kubernetes; use one of your own");
    }
    return Optional.empty();
  }

  /** Why the kubelet would reject this name. */
  public static Optional<String> nameFault(String name) {
    if (name.length() <= MAX_NAME && NAME.matcher(name).matches()) {
      return Optional.empty();
    }
    return Optional.of(
        Text.quote(name)
            + " is not a valid resource name; use up to "
            + MAX_NAME
            + " letters, digits and -_. with a letter or digit at each end");
  }

  @Override
  public int compareTo(ResourceName other) {
    return toString().compareTo(other.toString());
  }

  @Override
  public String toString() {
    return domain + "/" + name;
  }
}

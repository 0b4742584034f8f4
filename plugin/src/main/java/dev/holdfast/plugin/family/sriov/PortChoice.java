package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.syntax.Field;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;

/** An entry of pfNames or rootDevices: a PF, and which of its VFs or subfunctions. */
record PortChoice(String port, Optional<IndexRanges> indexes) {
  static Optional<PortChoice> read(Field field, UnaryOperator<String> readPort) {
    return field
        .text()
        .flatMap(text -> {
          int mark = text.indexOf('#');
          if (mark < 0) {
            return Optional.of(new PortChoice(readPort.apply(text), Optional.empty()));
          }
          String port = readPort.apply(text.substring(0, mark));
          return IndexRanges.parse(text.substring(mark + 1), field)
              .map(ranges -> new PortChoice(port, Optional.of(ranges)));
        });
  }

  boolean includes(OptionalInt index) {
    return indexes.isEmpty() || (index.isPresent() && indexes.get().contains(index.getAsInt()));
  }

  @Override
  public String toString() {
    return port + indexes.map(ranges -> "#" + ranges).orElse("");
  }
}

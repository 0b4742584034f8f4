package dev.holdfast.plugin.syntax;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Location;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.common.Anchor;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.DocumentStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.MappingStartEvent;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/**
 * Reads YAML, and so JSON, from parser events. The library's composer has no limit on nesting or on
 * what aliases expand to, and it accepts an alias inside its own anchor.
 */
final class YamlSyntax {
  private static final Pattern NUMBER =
      Pattern.compile(
          "[-+]?(0[xX][0-9a-fA-F_]+|0[oO][0-7_]+|0[bB][01_]+|([0-9][0-9_]*+(\\.[0-9_]*)?|\\.[0-9]+)([eE][-+]?[0-9]+)?)");
  // YAML 1.1, which the Go plugins read.
  private static final Pattern BOOLEAN =
      Pattern.compile("true|True|TRUE|false|False|FALSE|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF");
  private static final Set<String> NULL = Set.of("", "~", "null", "Null", "NULL");

  private record Anchored(Value value, int size) {}

  private final String file;
  private final String text;
  private final Syntax syntax;
  private final Iterator<Event> events;
  private final Map<Anchor, Anchored> anchors = new HashMap<>();
  private Location lastLocation;
  private int values;
  private int aliases;

  private YamlSyntax(String file, String text, Syntax syntax) {
    this.syntax = syntax;
    this.file = file;
    this.lastLocation = new Location(file, 1, 1);
    this.text = text;
    // With a smaller buffer, the library copies a long value again for every refill.
    LoadSettings settings = LoadSettings.builder().setBufferSize(text.length() + 2).build();
    this.events = new Parse(settings).parseString(text).iterator();
  }

  /** Returns the documents that are not empty. {@code syntax} chooses the words of an error. */
  static List<Value> parse(String file, String text, Syntax syntax) throws SyntaxException {
    return new YamlSyntax(file, withYamlSpacing(text), syntax).documents();
  }

  /**
   * JSON allows a tab before its first bracket and a line break before a colon, and the library
   * allows neither. Every key and value keeps its line and column.
   */
  private static String withYamlSpacing(String text) {
    String body = text.stripLeading();
    return body.startsWith("{") || body.startsWith("[")
        ? text.substring(0, text.length() - body.length()).replace('\t', ' ')
            + body.replaceAll("\"([ \t]*+\n\\s*+):", "\":$1 ")
        : text;
  }

  private List<Value> documents() throws SyntaxException {
    List<Value> documents = new ArrayList<>();
    String invalid = "not valid " + syntax;
    try {
      while (events.hasNext()) {
        if (events.next() instanceof DocumentStartEvent) {
          documents.add(value(events.next(), 0));
        }
      }
    } catch (MarkedYamlEngineException e) {
      boolean atEnd =
          e.getProblemMark()
              .filter(mark -> mark.getIndex() >= text.codePointCount(0, text.length()))
              .isPresent();
      String advice =
          syntax == Syntax.JSON
              ? StrictJson.RULES
              : "check the quoting here, and indent with spaces";
      throw new SyntaxException(
          locate(e.getProblemMark()),
          invalid
              + ": "
              + (atEnd
                  ? "the file ends too early; it may be half-written, or lack a closing bracket or"
                      + " quote"
                  : Text.shorten(String.valueOf(e.getProblem()), 200) + "; " + advice));
    } catch (ReaderException e) {
      throw new SyntaxException(
          Location.at(file, text, text.indexOf(e.getCodePoint())),
          invalid
              + ": found the control character "
              + Text.quote(Character.toString(e.getCodePoint()))
              + "; remove it");
    } catch (YamlEngineException | IllegalArgumentException e) {
      throw new SyntaxException(lastLocation, invalid + " from here on: " + Text.cause(e));
    }
    documents.removeIf(Value::isNull);
    return documents;
  }

  private Value value(Event event, int depth) throws SyntaxException {
    Location at = locate(event.getStartMark());
    lastLocation = at;
    int before = values;
    Syntax.checkSize(at, depth, ++values);
    if (event instanceof AliasEvent alias) {
      return resolve(alias, at, depth);
    }
    Value value =
        switch (event) {
          case ScalarEvent scalar -> new Value.Scalar(kind(scalar), scalar.getValue(), at);
          case MappingStartEvent _ -> mapping(at, depth);
          default -> sequence(at, depth);
        };
    if (event instanceof NodeEvent node) {
      node.getAnchor()
          .ifPresent(anchor -> anchors.put(anchor, new Anchored(value, values - before)));
    }
    return value;
  }

  private Value resolve(AliasEvent alias, Location at, int depth) throws SyntaxException {
    if (++aliases > Limits.YAML_ALIASES) {
      throw new SyntaxException(
          at, "found more than " + Limits.YAML_ALIASES + " aliases; write some of them out");
    }
    Anchored anchored = anchors.get(alias.getAlias());
    if (anchored == null) {
      throw new SyntaxException(
          at,
          "the alias "
              + Text.quote("*" + alias.getAlias())
              + " has no anchor before it; if it is text, quote it");
    }
    values += anchored.size();
    Syntax.checkSize(at, depth, values);
    return anchored.value();
  }

  private Value sequence(Location at, int depth) throws SyntaxException {
    List<Value> items = new ArrayList<>();
    for (Event event = events.next();
        !(event instanceof CollectionEndEvent);
        event = events.next()) {
      items.add(value(event, depth + 1));
    }
    return new Value.Sequence(items, at);
  }

  private Value mapping(Location at, int depth) throws SyntaxException {
    List<Value.Entry> entries = new ArrayList<>();
    Map<String, Value.Entry> merged = new LinkedHashMap<>();
    for (Event event = events.next();
        !(event instanceof CollectionEndEvent);
        event = events.next()) {
      Value key = value(event, depth + 1);
      Value value = value(events.next(), depth + 1);
      if (!(key instanceof Value.Scalar name)) {
        throw new SyntaxException(
            key.at(), "found " + key.describe() + " as a key; a key must be text");
      }
      if (name.text().equals("<<")) {
        merge(value, merged);
      } else {
        entries.add(new Value.Entry(name.text(), value, name.at()));
      }
    }
    entries.forEach(entry -> merged.remove(entry.key()));
    entries.addAll(0, merged.values());
    return new Value.Mapping(entries, at);
  }

  private static void merge(Value sources, Map<String, Value.Entry> merged) throws SyntaxException {
    for (Value source : sources instanceof Value.Sequence list ? list.items() : List.of(sources)) {
      if (!(source instanceof Value.Mapping mapping)) {
        throw new SyntaxException(
            source.at(), "<<: found " + source.describe() + "; only objects can be merged");
      }
      mapping.entries().forEach(entry -> merged.putIfAbsent(entry.key(), entry));
    }
  }

  private static Value.Kind kind(ScalarEvent scalar) {
    String text = scalar.getValue();
    if (!scalar.isPlain() || scalar.getTag().filter(tag -> tag.endsWith(":str")).isPresent()) {
      return Value.Kind.TEXT;
    }
    if (NULL.contains(text)) {
      return Value.Kind.NULL;
    }
    if (BOOLEAN.matcher(text).matches()) {
      return Value.Kind.BOOLEAN;
    }
    return NUMBER.matcher(text).matches() ? Value.Kind.NUMBER : Value.Kind.TEXT;
  }

  private Location locate(Optional<Mark> mark) {
    return mark.map(at -> new Location(file, at.getLine() + 1, at.getColumn() + 1))
        .orElse(lastLocation);
  }
}

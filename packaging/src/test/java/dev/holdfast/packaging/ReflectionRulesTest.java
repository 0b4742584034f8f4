package dev.holdfast.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReflectionRulesTest {
  static final class Reflects {
    Object find() throws ReflectiveOperationException {
      return Class.forName("dev.holdfast.packaging.ReflectionRulesTest$Plain").getMethod("byName");
    }
  }

  static final class Plain {
    String byName() {
      return "neverLookedUp";
    }

    void neverLookedUp() {}
  }

  @Test
  void keepsWhatALookupOrAServiceFileNamesAndNothingElse() throws IOException {
    ReflectionRules rules = new ReflectionRules();
    for (Class<?> type : List.of(Reflects.class, Plain.class)) {
      String file = "/" + type.getName().replace('.', '/') + ".class";
      try (InputStream in = type.getResourceAsStream(file)) {
        rules.read(file, in.readAllBytes());
      }
    }
    rules.read(
        "META-INF/services/a.B",
        ("# a comment\n" + Reflects.class.getName() + "\n").getBytes(UTF_8));

    assertThat(rules.lines())
        .containsExactly(
            "-keep class " + Plain.class.getName() + " { <init>(...); }",
            "-keep class " + Reflects.class.getName() + " { <init>(...); }",
            "-keepclassmembers class * {",
            "  *** byName(...);",
            "}");
  }
}

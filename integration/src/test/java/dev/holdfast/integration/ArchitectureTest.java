package dev.holdfast.integration;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.holdfast.testkit.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Which packages may use which. */
class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages(
              "dev.holdfast.common",
              "dev.holdfast.plugin",
              "dev.holdfast.watchdog",
              "dev.holdfast.boot");

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          the plugin has no Kubernetes API and no HTTP | ..holdfast.plugin.. ..common..  | io.kubernetes.. okhttp3.. com.sun.net.. java.net.http.. ..watchdog..
          holdfast-boot needs only the common module   | dev.holdfast.boot..             | io.kubernetes.. ..holdfast.plugin.. ..watchdog..
          the watchdog knows no hardware family        | ..watchdog.. ..common..         | ..holdfast.plugin..
          families know neither gRPC nor the inventory | ..family..                      | io.grpc.. ..proto.. ..inventory.. ..plugin.deviceplugin..
          the core knows no family                     | ..inventory.. ..model.. ..host.. ..syntax.. ..plugin.config.. ..plugin.node.. ..plugin.deviceplugin.. ..handover.. ..plugin.control.. | ..family.*..
          diagnosis does no I/O                        | ..diagnose..                    | io.grpc.. java.io.. java.net.. ..common.files.. ..watchdog.kube.. org.slf4j..
          """)
  void forbids(String rule, String from, String to) {
    noClasses()
        .that()
        .resideInAnyPackage(from.split(" +", -1))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(to.split(" +", -1))
        .as(rule)
        .check(PRODUCT);
  }

  @ParameterizedTest
  @CsvSource({
    "..plugin.deviceplugin.. ..watchdog.thirdparty.. ..common.vendor.. dev.holdfast.boot..,"
        + " ..proto.deviceplugin..",
    "..watchdog.kube.., io.kubernetes.client.openapi..",
    "..common.rpc.., io.netty.."
  })
  void onlyThesePackagesSpeak(String owners, String protocol) {
    noClasses()
        .that()
        .resideOutsideOfPackages(owners.split(" ", -1))
        .should()
        .dependOnClassesThat()
        .resideInAPackage(protocol)
        .check(PRODUCT);
  }

  /** Within its module, a package uses just those that its package-info.java names. */
  @ParameterizedTest
  @MethodSource("packages")
  void usesWhatItsNoteAllows(String name) throws IOException {
    String module = name.split("\\.", -1)[2];
    String prefix = "dev.holdfast." + module + ".";
    Path note =
        Samples.root()
            .resolve(module + "/src/main/java/" + name.replace('.', '/') + "/package-info.java");
    assertThat(note).content().contains("May use");
    String text = Files.readString(note);
    List<String> allowed =
        Pattern.compile("\\{@code[\\s*]+([a-z.]+)}")
            .matcher(text.substring(text.indexOf("May use")))
            .results()
            .map(match -> prefix + match.group(1))
            .toList();

    Stream<String> used =
        PRODUCT.getPackage(name).getClassDependenciesFromThisPackage().stream()
            .map(dependency -> dependency.getTargetClass().getPackageName())
            .filter(target -> (target + ".").startsWith(prefix) && !target.equals(name));
    assertThat(used.distinct()).isSubsetOf(allowed);
  }

  /** A program's root package wires the others together, and may use them all. */
  static Stream<String> packages() {
    return PRODUCT.stream()
        .map(JavaClass::getPackageName)
        .filter(name -> name.split("\\.", -1).length > 3)
        .distinct()
        .sorted();
  }

  /** The first would take a plugin's updates, and the second can stop its server. */
  @Test
  void onlyHarmlessCallsAreMadeToOtherPlugins() {
    assertThat(
            Stream.of("watchdog.thirdparty", "common.vendor", "boot.placeholder")
                .flatMap(name -> PRODUCT.getPackage("dev.holdfast." + name).getClasses().stream())
                .flatMap(type -> type.getMethodCallsFromSelf().stream())
                .map(call -> call.getName()))
        .contains("getDevicePluginOptions", "getInfo")
        .doesNotContain("listAndWatch", "notifyRegistrationStatus", "allocate");
  }

  @Test
  void familiesDoNotKnowEachOther() {
    slices()
        .matching("dev.holdfast.plugin.family.(*)..")
        .should()
        .notDependOnEachOther()
        .check(PRODUCT);
  }

  @Test
  void noPackagesFormACycle() {
    slices().matching("dev.holdfast.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void onlyMainExits() {
    noClasses()
        .that()
        .doNotHaveSimpleName("Main")
        .should()
        .callMethod(System.class, "exit", int.class)
        .check(PRODUCT);
  }
}

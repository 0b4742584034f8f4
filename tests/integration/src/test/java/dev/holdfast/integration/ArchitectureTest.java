package dev.holdfast.integration;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which packages may use which, where the modules' dependencies do not decide it. */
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
          holdfast-boot has no server of its own       | dev.holdfast.boot.plan.. dev.holdfast.boot.placeholder.. | io.grpc..
          the watchdog knows no hardware family        | ..watchdog.. ..common..         | ..holdfast.plugin..
          families know neither gRPC nor the inventory | ..family..                      | io.grpc.. ..proto.. ..inventory.. ..discovery.. ..core.deviceplugin..
          shared code knows no family                  | ..plugin.core.. ..discovery.. ..host.. ..syntax.. ..plugin.config.. ..plugin.node.. | ..family.*..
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
    "..core.deviceplugin.. ..watchdog.thirdparty.. ..common.vendor.. dev.holdfast.boot..,"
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

package dev.holdfast.integration;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Who may know whom. */
class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.holdfast.common", "dev.holdfast.plugin", "dev.holdfast.watchdog");

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          the plugin has no Kubernetes API and no HTTP | ..holdfast.plugin.. ..common..  | io.kubernetes.. okhttp3.. com.sun.net.. java.net.http.. ..watchdog..
          the watchdog knows no hardware family        | ..watchdog.. ..common..         | ..holdfast.plugin..
          families know neither gRPC nor the inventory | ..rdma.. ..sriov.. ..cpu.. ..generic.. | io.grpc.. ..proto.. ..inventory.. ..plugin.deviceplugin..
          the core knows no family                     | ..inventory.. ..model.. ..host.. ..plugin.deviceplugin.. ..handover.. ..plugin.control.. | ..rdma.. ..sriov.. ..cpu.. ..generic..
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
    "..plugin.deviceplugin.., ..proto.deviceplugin..",
    "..watchdog.kube.., io.kubernetes.client.openapi..",
    "..common.rpc.., io.netty.."
  })
  void onlyOnePackageSpeaks(String owner, String protocol) {
    noClasses()
        .that()
        .resideOutsideOfPackage(owner)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(protocol)
        .check(PRODUCT);
  }

  @Test
  void familiesDoNotKnowEachOtherAndNoPackagesFormACycle() {
    slices()
        .matching("dev.holdfast.plugin.family.(*)..")
        .namingSlices("$1")
        .that(
            com.tngtech.archunit.base.DescribedPredicate.describe(
                "are families",
                slice -> Set.of("rdma", "sriov", "cpu", "generic").contains(slice.getNamePart(1))))
        .should()
        .notDependOnEachOther()
        .check(PRODUCT);
    slices().matching("dev.holdfast.(*).(*)..").should().beFreeOfCycles().check(PRODUCT);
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

package dev.holdfast.packaging;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;

/**
 * Adds the Java runtime and the C library to the SBOM that Maven made of the jars. For the scripts:
 * {@code FROM TO JAVA_HOME [GLIBC_VERSION GLIBC_PURL]}
 */
public final class Sbom {
  private Sbom() {}

  public static void main(String[] arguments) throws IOException {
    ObjectMapper json = new ObjectMapper();
    ObjectNode sbom = json.readValue(Path.of(arguments[0]).toFile(), ObjectNode.class);
    Properties release = new Properties();
    release.load(
        new StringReader(Files.readString(Path.of(arguments[2], "release")).replace("\"", "")));
    String java = release.getProperty("JAVA_VERSION", "");
    add(sbom, "platform", "openjdk", java, "pkg:generic/openjdk@" + java)
        .put("publisher", release.getProperty("IMPLEMENTOR", ""))
        .put("description", "The Java runtime")
        .put("cpe", "cpe:2.3:a:oracle:openjdk:" + java + ":*:*:*:*:*:*:*");
    if (arguments.length > 3) {
      add(sbom, "library", "glibc", arguments[3], arguments[4].replace("+", "%2B"))
          .put("description", "The image's C library; the archive uses the host's");
    }
    json.writerWithDefaultPrettyPrinter().writeValue(Path.of(arguments[1]).toFile(), sbom);
  }

  private static ObjectNode add(
      ObjectNode sbom, String type, String name, String version, String purl) {
    return sbom.withArrayProperty("components")
        .addObject()
        .put("type", type)
        .put("bom-ref", purl)
        .put("name", name)
        .put("version", version)
        .put("purl", purl);
  }
}

package dev.holdfast.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.StringEntry;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Prints ProGuard rules that keep each method and class which the jars may look up by name. A
 * library that misses one often falls back in silence, so no test would show its loss. For
 * scripts/build: {@code JAR...}
 */
public final class ReflectionRules {
  // The last is Netty's, and throws unless the class has the methods that are named.
  private static final Set<String> LOOKUPS =
      Set.of(
          "forName",
          "loadClass",
          "getMethod",
          "getDeclaredMethod",
          "findVirtual",
          "findStatic",
          "addExclusions");

  /** The providers of services, and every string of a class that makes a lookup. */
  private final Set<String> named = new TreeSet<>();

  private final Set<String> classes = new HashSet<>();
  private final Set<String> methods = new HashSet<>();

  public static void main(String[] jars) throws IOException {
    ReflectionRules rules = new ReflectionRules();
    for (String jar : jars) {
      try (ZipFile zip = new ZipFile(jar)) {
        for (ZipEntry entry : Collections.list(zip.entries())) {
          rules.read(entry.getName(), zip.getInputStream(entry).readAllBytes());
        }
      }
    }
    rules.lines().forEach(System.out::println);
  }

  void read(String file, byte[] content) {
    if (file.endsWith(".class")) {
      readClass(ClassFile.of().parse(content));
    } else if (file.startsWith("META-INF/services/")) {
      new String(content, UTF_8).lines().map(String::strip).forEach(named::add);
    }
  }

  List<String> lines() {
    List<String> lines = new ArrayList<>();
    named.stream()
        .filter(classes::contains)
        .forEach(name -> lines.add("-keep class " + name + " { <init>(...); }"));
    lines.add("-keepclassmembers class * {");
    named.stream().filter(methods::contains).forEach(name -> lines.add("  *** " + name + "(...);"));
    lines.add("}");
    return lines;
  }

  private void readClass(ClassModel type) {
    classes.add(type.thisClass().asInternalName().replace('/', '.'));
    type.methods().forEach(method -> methods.add(method.methodName().stringValue()));
    List<String> strings = new ArrayList<>();
    boolean looksUp = false;
    for (PoolEntry entry : type.constantPool()) {
      if (entry instanceof StringEntry text && !text.stringValue().startsWith("<")) {
        strings.add(text.stringValue());
      }
      looksUp |= entry instanceof MemberRefEntry call && isLookup(call);
    }
    if (looksUp) {
      named.addAll(strings);
    }
  }

  private static boolean isLookup(MemberRefEntry call) {
    return LOOKUPS.contains(call.name().stringValue())
        && call.type().stringValue().contains("Ljava/lang/String;");
  }
}

package dev.holdfast.common.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StateFileTest {
  @TempDir Path folder;

  @Test
  void whatIsWrittenHasAVersionAndIsReadBack() throws IOException {
    assertThat(new StateFile(folder, "a.json").write(Map.of("k", "v"))).isTrue();
    assertThat(folder.resolve("a.json")).hasContent("{\"version\":1,\"data\":{\"k\":\"v\"}}");
    assertThat(new StateFile(folder, "a.json").read().get("k").text()).isEqualTo("v");
    assertThat(Folders.names(folder)).containsExactly("a.json");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{\"version\":1,\"data\":{", "\0\0\0", "[]", "{\"data\":{}}"})
  void aDamagedFileReadsAsAbsentAndIsReplaced(String content) throws IOException {
    Files.writeString(folder.resolve("a.json"), content);
    StateFile file = new StateFile(folder, "a.json");
    assertThat(file.read().isPresent()).isFalse();
    assertThat(file.write(List.of(1))).isTrue();
    assertThat(file.read().items()).hasSize(1);
  }

  @Test
  void aLaterReleasesFileIsLeftAsItIs() throws IOException {
    Path later = Files.writeString(folder.resolve("a.json"), "{\"version\":2,\"data\":7}");
    StateFile file = new StateFile(folder, "a.json");
    assertThat(file.read().isPresent()).isFalse();
    assertThat(file.write(1)).isFalse();
    assertThat(later).hasContent("{\"version\":2,\"data\":7}");
  }

  @Test
  void aFolderThatCannotBeWrittenIsNoFailure() throws IOException {
    assertThat(new StateFile(Files.createFile(folder.resolve("file")), "a.json").write(1))
        .isFalse();
  }
}

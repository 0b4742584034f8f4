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
  @TempDir Path directory;

  @Test
  void whatIsWrittenHasAVersionAndIsReadBack() throws IOException {
    assertThat(new StateFile(directory, "a.json").write(Map.of("k", "v"))).isTrue();
    assertThat(directory.resolve("a.json")).hasContent("{\"version\":1,\"data\":{\"k\":\"v\"}}");
    assertThat(new StateFile(directory, "a.json").read().get("k").text()).isEqualTo("v");
    assertThat(Directories.names(directory)).containsExactly("a.json");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{\"version\":1,\"data\":{", "\0\0\0", "[]", "{\"data\":{}}"})
  void aDamagedFileReadsAsAbsentAndIsReplaced(String content) throws IOException {
    Files.writeString(directory.resolve("a.json"), content);
    StateFile file = new StateFile(directory, "a.json");
    assertThat(file.read().isPresent()).isFalse();
    assertThat(file.write(List.of(1))).isTrue();
    assertThat(file.read().items()).hasSize(1);
  }

  @Test
  void aFileOfAnotherFormatVersionIsNotRead() throws IOException {
    Files.writeString(directory.resolve("a.json"), "{\"version\":2,\"data\":7}");
    assertThat(new StateFile(directory, "a.json").read().isPresent()).isFalse();
  }

  @Test
  void aFailedWriteIsRepeatedUntilItSucceeds() throws IOException {
    Path blocked = Files.createFile(directory.resolve("state"));
    StateDirectory state = new StateDirectory(blocked);
    state.open("a.json").write(1);
    state.open("b.json").write(2);
    assertThat(state.flush()).get().asString().contains("a.json", "HOLDFAST_STATE_DIR");
    Files.delete(blocked);
    assertThat(state.flush()).isEmpty();
    assertThat(Directories.names(blocked)).containsExactly("a.json", "b.json");
  }

  @Test
  void aFileThatIsDeletedIsWrittenAgain() throws IOException {
    StateDirectory state = new StateDirectory(directory);
    state.open("a.json").write(1);
    Files.delete(directory.resolve("a.json"));
    assertThat(state.flush()).isEmpty();
    assertThat(state.open("a.json").read().number()).isEqualTo(1);
  }

  @Test
  void aDirectoryThatCannotBeWrittenIsNoFailure() throws IOException {
    assertThat(new StateFile(Files.createFile(directory.resolve("file")), "a.json").write(1))
        .isFalse();
  }
}

// SPDX-License-Identifier: BSD-3-Clause
package velocity.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import velocity.client.api.AdminApi;
import velocity.client.api.CountingApi;
import velocity.client.api.GateApi;
import velocity.client.model.Answer;
import velocity.client.model.Begin;
import velocity.client.model.Event;
import velocity.client.model.Failure;
import velocity.client.model.FeatureResult;
import velocity.client.model.Policy;
import velocity.client.model.Problem;
import velocity.client.model.Session;

/** The generated client, against a running {@code velocity dev}. */
class ClientTest {
  private static final long DEADLINE_MS = 60_000;
  private static final String BEYOND_A_DOUBLE = "9007199254740993";

  private final ApiClient client = connect();
  private final CountingApi counting = new CountingApi(client);
  private final GateApi gate = new GateApi(client);
  private final String id = UUID.randomUUID().toString();
  private final Event event = new Event().subject("card:" + id);

  private static ApiClient connect() {
    ApiClient client = new ApiClient();
    client.updateBaseUri(System.getenv("VELOCITY_URL"));
    return client.setRequestInterceptor(
        request -> request.header("X-API-Key", System.getenv("VELOCITY_KEY")));
  }

  private static String value(Answer answer, String feature, String window) {
    return answer.getFeatures().get(feature).getWindows().get(window).getValue();
  }

  private void complete(Session session) throws ApiException {
    gate.completeSession(
        "acme", id, session.getSessionId(), session.getFencingToken(), null, DEADLINE_MS);
  }

  private Problem problemOf(Executable call) throws Exception {
    ApiException refusal = assertThrows(ApiException.class, call);
    return client.getObjectMapper().readValue(refusal.getResponseBody(), Problem.class);
  }

  @Test
  void recordsOnceAndQueries() throws Exception {
    event.value(BEYOND_A_DOUBLE).putDimensionsItem("ip", "203.0.113.7");
    Answer first = counting.record("acme", event, DEADLINE_MS, "pay-1");
    assertEquals(BEYOND_A_DOUBLE, value(first, "card.spend", "1d"));

    Answer retry = counting.record("acme", event, DEADLINE_MS, "pay-1");
    assertEquals(
        FeatureResult.StatusEnum.DUPLICATE, retry.getFeatures().get("card.count").getStatus());
    assertEquals("1", value(counting.query("acme", event, DEADLINE_MS), "card.count", "1h"));
  }

  @Test
  void aFailedFeatureHasNoValue() throws Exception {
    event.features(List.of("card.count", "card.absent"));
    Answer answer = counting.record("acme", event, DEADLINE_MS, null);
    FeatureResult absent = answer.getFeatures().get("card.absent");
    assertEquals(Failure.CodeEnum.UNKNOWN_FEATURE, absent.getFailure().getCode());
    assertNull(absent.getWindows());
    assertEquals("1", value(answer, "card.count", "1h"));
  }

  @Test
  void aRefusalIsAProblem() throws Exception {
    event.windows(List.of("7m"));
    Problem problem = problemOf(() -> counting.query("acme", event, DEADLINE_MS));
    assertEquals(Problem.CodeEnum.UNSUPPORTED_WINDOW, problem.getCode());
  }

  @Test
  void importsAFile(@TempDir Path directory) throws Exception {
    String line = client.getObjectMapper().writeValueAsString(event) + "\n";
    Path events = Files.writeString(directory.resolve("events"), line.repeat(2));
    new AdminApi(client).importEvents("acme", null, null, events.toFile());
    assertEquals("2", value(counting.query("acme", event, DEADLINE_MS), "card.count", "1h"));
  }

  @Test
  void writesUnderALeaseAndKeepsASnapshot(@TempDir Path directory) throws Exception {
    gate.createResource("acme", id, new Policy().snapshots(true), null, DEADLINE_MS);
    Begin begin = new Begin().owner("etl").leaseSeconds(600).baseVersion(null);
    Session write = gate.beginWrite("acme", id, begin, null, DEADLINE_MS);
    Problem refusal = problemOf(() -> gate.beginWrite("acme", id, begin, null, DEADLINE_MS));
    assertEquals(Problem.CodeEnum.WRITE_ACTIVE, refusal.getCode());
    complete(write);

    Session snapshot = gate.beginSnapshot("acme", id, begin.baseVersion("1"), null, DEADLINE_MS);
    Path rows = Files.writeString(directory.resolve("rows"), "tea");
    gate.uploadComponent(
        "acme",
        id,
        snapshot.getSessionId(),
        "rows",
        snapshot.getFencingToken(),
        rows.toFile(),
        null,
        null);
    complete(snapshot);
    assertEquals(
        "tea", Files.readString(gate.downloadComponent("acme", id, "rows", "1", null).toPath()));
  }
}

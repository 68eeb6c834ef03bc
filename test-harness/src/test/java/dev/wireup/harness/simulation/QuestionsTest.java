package dev.wireup.harness.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.tree.Lane;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Questions between a root and three members in a chain, so that those to the last pass through the others. */
class QuestionsTest {
    private static final int CHANNEL = 7;
    private static final RangeSet ALL = RangeSet.parse("1-3");
    private static final Duration AMPLE = Duration.ofMinutes(1);

    private final Clock clock = new Clock();
    private final List<Machine> machines =
            Machine.network(4, clock, (from, to, frame, deliver) -> clock.schedule(Duration.ofMillis(1), deliver));
    private final TreeRoot tree =
            new TreeRoot(new TreeSettings(new Shape(1), Duration.ofSeconds(5), List.of("1", "2", "3")), clock);
    private final List<TreeMember.Channel> members = new ArrayList<>();
    private final Map<Integer, PendingAnswer> asked = new HashMap<>();
    private final List<String> heard = new ArrayList<>();
    private final TreeRoot.Channel root = tree.open(CHANNEL, new TreeRoot.Listener() {
        @Override
        public void onMessage(int member, byte[] payload) {
            heard.add("message from " + member);
        }

        @Override
        public void onQuestion(int member, byte[] question, PendingAnswer answer) {
            asked.put(Shape.ROOT, answer);
        }

        @Override
        public void onMemberGone(int member, String reason) {
            heard.add(member + " has gone");
        }
    });

    @BeforeEach
    void join() {
        machines.get(0).listen(tree::adopt);
        for (Machine machine : machines.subList(1, 4)) {
            var member = new TreeMember(machine, machine);
            members.add(member.open(CHANNEL, new TreeMember.Listener() {
                @Override
                public void onQuestion(byte[] question, PendingAnswer answer) {
                    asked.put(machine.index(), answer);
                }
            }));
            member.join("" + machine.index(), AMPLE);
        }
        runFor(Duration.ofSeconds(1));
    }

    private void runFor(Duration time) {
        clock.runUntil(() -> false, time);
    }

    private void ask(RangeSet whom, Duration patience) {
        root.ask(whom, new byte[0], patience, answers -> {
            answers.forEach((member, answer) -> assertThat(answer).containsExactly(member));
            heard.add("answers from " + answers.keySet());
        });
        assertThat(heard).isEmpty();
        runFor(Duration.ofMillis(100));
    }

    private void answer(int member) {
        asked.get(member).send(new byte[] {(byte) member});
    }

    @Test
    void aMemberThatIsLateIsLeftOutAndItsAnswerIsDropped() {
        ask(ALL, Duration.ofSeconds(2));
        answer(3);
        answer(1);
        runFor(Duration.ofSeconds(3));
        answer(2);
        runFor(AMPLE);

        assertThat(heard).containsExactly("answers from [1, 3]");
    }

    @Test
    void aMemberThatGoesIsLeftOutAndTheAnswerThatItWasToRelayIsNot() {
        ask(ALL, Duration.ZERO);
        machines.get(2).freeze();
        answer(1);
        answer(3);
        runFor(AMPLE);

        assertThat(heard).containsExactly("2 has gone", "answers from [1, 3]");
    }

    @Test
    void nobodyWaitsForAClosedChannelOrAMemberThatNeverCame() {
        members.get(2).close();
        ask(RangeSet.parse("3,9"), Duration.ZERO);

        assertThat(heard).containsExactly("answers from []");
    }

    @Test
    void aChannelThatClosesDeclinesWhatItHasNotAnswered() {
        ask(ALL, Duration.ZERO);
        answer(1);
        members.forEach(TreeMember.Channel::close);
        answer(2);
        runFor(AMPLE);

        assertThat(heard).containsExactly("answers from [1]");
    }

    @Test
    void aQuestionToNobodyEndsByItself() {
        ask(RangeSet.parse(""), AMPLE);

        assertThat(heard).containsExactly("answers from []");
    }

    @Test
    void anAnswerStaysBehindWhatWasSentOnItsLane() {
        ask(RangeSet.only(3), Duration.ZERO);
        members.get(2).sendToRoot(Lane.BULK, new byte[0]);
        asked.get(3).send(Lane.BULK, new byte[] {3});
        runFor(AMPLE);

        assertThat(heard).containsExactly("message from 3", "answers from [3]");
    }

    @Test
    void aMembersQuestionEndsWithTheRootsAnswerOrItsLoss() {
        var answered = new ArrayList<Boolean>();
        Runnable question = () -> members.get(2).ask(new byte[0], answer -> answered.add(answer.isPresent()));
        question.run();
        runFor(AMPLE);
        answer(Shape.ROOT);
        question.run();
        runFor(AMPLE);
        machines.get(0).crash();
        runFor(AMPLE);
        question.run();
        runFor(AMPLE);

        assertThat(answered).containsExactly(true, false, false);
    }
}

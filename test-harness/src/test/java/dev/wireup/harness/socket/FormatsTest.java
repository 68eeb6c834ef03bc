package dev.wireup.harness.socket;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.mockito.Mockito.CALLS_REAL_METHODS;
import static org.mockito.Mockito.mock;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.agent.root.NameTable;
import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.root.StepRegistry;
import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Departure;
import dev.wireup.agent.step.Exit;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.KeyVersion;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.agent.step.OnLoss;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.agent.step.Stage;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.agent.step.StepRules;
import dev.wireup.harness.simulation.Clock;
import dev.wireup.harness.simulation.Machine;
import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.Proc;
import dev.wireup.pmix.message.PublishedValue;
import dev.wireup.protocol.Request;
import dev.wireup.stepd.names.NameServer;
import dev.wireup.stepd.names.RemoteNames;
import dev.wireup.stepd.stacks.Place;
import dev.wireup.stepd.watch.RankProcess;
import dev.wireup.stepd.watch.RankRecord;
import dev.wireup.stepd.watch.RankView;
import dev.wireup.stepd.watch.WatchMessage;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Envelope;
import dev.wireup.tree.Frame;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.Lane;
import dev.wireup.tree.Link;
import dev.wireup.tree.Network;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.link.Addresses;
import dev.wireup.tree.link.FrameCodec;
import dev.wireup.tree.link.TcpNetwork;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.route.TopologyChange;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** All that crosses the tree has the bytes of the version that its handshake names. */
class FormatsTest {
    private static final InetSocketAddress LOOPBACK = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    private static final Duration AMPLE = Duration.ofSeconds(30);
    private static final int GREETING_BYTES = 32;
    private static final RangeSet RANKS = RangeSet.parse("0-3,8");
    private static final GatherId ROUND = new GatherId("round", 2);
    private static final byte[] DATA = {1, 2, 3};

    private final BlockingQueue<Frame> received = new LinkedBlockingQueue<>();
    private RootService nameserver;
    private Socket socket;
    private byte[] greeting;

    @BeforeEach
    void beGreeted() throws IOException {
        nameserver = NameServer.start(LOOPBACK);
        socket = new Socket(LOOPBACK.getAddress(), nameserver.address().getPort());
        socket.setSoTimeout((int) AMPLE.toMillis());
        greeting = socket.getInputStream().readNBytes(GREETING_BYTES);
    }

    @AfterEach
    void stop() throws IOException {
        socket.close();
        nameserver.stop();
    }

    private GoldenBytes golden(String format) {
        return new GoldenBytes(ByteBuffer.wrap(greeting).getShort(6), format);
    }

    static <T> void addAll(GoldenBytes golden, Class<T> kinds, Function<T, byte[]> encode, List<T> samples) {
        assertThat(samples.stream().<Class<?>>map(Object::getClass).distinct())
                .containsExactlyInAnyOrder(kinds.getPermittedSubclasses());
        samples.forEach(sample -> golden.add(sample.getClass().getSimpleName(), encode.apply(sample)));
    }

    /** A constant's name is what crosses. */
    static void addNames(GoldenBytes golden, Enum<?>[]... enums) {
        for (Enum<?>[] constants : enums) {
            var out = new PayloadWriter();
            Stream.of(constants).forEach(out::choice);
            golden.add(constants[0].getDeclaringClass().getName().replaceAll(".*\\.", ""), out.toBytes());
        }
    }

    private static byte[] framed(Frame frame) {
        FrameCodec.Encoded parts = FrameCodec.encode(frame);
        return ByteBuffer.allocate(8 + parts.head().length + parts.body().length)
                .putInt(parts.head().length)
                .putInt(parts.body().length)
                .put(parts.head())
                .put(parts.body())
                .array();
    }

    /** The next that is no ping. */
    private byte[] readFrame() throws InterruptedException {
        Frame frame = requireNonNull(received.poll(AMPLE.toSeconds(), TimeUnit.SECONDS));
        return frame instanceof Frame.Ping ? readFrame() : framed(frame);
    }

    private Consumer<Frame> dial() throws Exception {
        var connected = new CompletableFuture<Link>();
        EventLoop loop = nameserver.loop();
        var network = new TcpNetwork(
                loop, List.of(nameserver.address()), nameserver.secret().getBytes(UTF_8));
        loop.post(() -> network.dialRoot(AMPLE, new Network.Outcome() {
            @Override
            public Link.Receiver onConnected(Link link) {
                connected.complete(link);
                return new Link.Receiver() {
                    @Override
                    public void onFrame(Frame frame) {
                        received.add(frame);
                    }

                    @Override
                    public void onClosed(String reason) {}
                };
            }

            @Override
            public void onFailed(String reason) {
                connected.completeExceptionally(new IOException(reason));
            }
        }));
        Link link = connected.get();
        return frame -> loop.post(() -> link.send(frame));
    }

    /** The keys are random, so the file has the frames as they are before encryption. */
    @Test
    void aConversationWithTheNameserver() throws Exception {
        GoldenBytes golden = golden("nameserver").add("greeting", Arrays.copyOf(greeting, 8));
        Consumer<Frame> out = dial();

        out.accept(new Frame.Register("job"));
        golden.add("<", readFrame()).add("<", readFrame());
        out.accept(new Frame.Attach(1, new byte[0]));
        golden.add("<", readFrame());
        int sequence = 0;
        for (Envelope envelope : whatAJobSends()) {
            var frame = new Frame.Up(1, sequence++, envelope);
            out.accept(frame);
            golden.add(">", framed(frame));
            if (envelope.kind() == Envelope.Kind.QUESTION) {
                golden.add("<", readFrame());
            }
        }
        golden.assertUnchanged();
    }

    /** It publishes a name, finds it, ends, and finds it no more. */
    private static List<Envelope> whatAJobSends() throws Exception {
        var sent = new LinkedBlockingQueue<Envelope>();
        RootService recorder = RootService.start(LOOPBACK, "secret", new TreeSettings(Shape.FLAT, AMPLE, List.of()));
        try {
            recorder.loop()
                    .call(() -> recorder.tree().open(0, new TreeRoot.Listener() {
                        @Override
                        public void onMessage(int job, byte[] payload) {
                            sent.add(Envelope.message(0, Lane.CONTROL, payload));
                        }

                        @Override
                        public void onQuestion(int job, byte[] payload, PendingAnswer answer) {
                            sent.add(new Envelope(0, Lane.CONTROL, Envelope.Kind.QUESTION, answer.question(), payload));
                            answer.decline();
                        }
                    }));
            RemoteNames names = RemoteNames.connect(recorder, List.of(recorder.address()), "secret");
            var lookup = new Message.Query(1, Message.Operation.LOOKUP, "service", "");
            recorder.loop().post(() -> {
                names.ask(new Message.Query(0, Message.Operation.PUBLISH, "service", "port"), "job/0", answer -> {});
                names.ask(lookup, "job/1", answer -> {});
                names.withdraw("job/0");
                names.ask(lookup, "job/1", answer -> {});
            });
            await().until(() -> sent.size() == 5);
            return List.copyOf(sent);
        } finally {
            recorder.stop();
        }
    }

    @Test
    void frames() throws IOException {
        GoldenBytes golden = golden("frames");
        var envelope = new Envelope(7, Lane.BULK, Envelope.Kind.QUESTION, 9, DATA);
        addAll(
                golden,
                Frame.class,
                FormatsTest::framed,
                List.of(
                        new Frame.Ping(),
                        new Frame.Register("node"),
                        new Frame.Welcome(3, new Shape(8), AMPLE),
                        new Frame.Refusal("no"),
                        new Frame.Place(DATA),
                        new Frame.Attach(3, DATA),
                        new Frame.Resume(),
                        new Frame.Up(3, 4, envelope),
                        new Frame.Down(List.of(new Frame.Addressee(3, 4)), envelope),
                        new Frame.Receipt(3, Lane.BULK, 5),
                        new Frame.Contribution(7, ROUND, RANKS, 3, List.of(new Frame.Part(8, DATA)), true),
                        new Frame.Result(7, ROUND, RANKS, DATA)));
        addNames(golden, Lane.values(), Envelope.Kind.values(), TopologyChange.Kind.values());
        golden.add(
                "TopologyChange",
                framed(new Frame.Up(1, 0, new TopologyChange(TopologyChange.Kind.ATTACHED, 3, DATA).toEnvelope())));
        golden.add(
                "contact",
                Addresses.write(new PayloadWriter(), new InetSocketAddress("127.0.0.1", 4711))
                        .toBytes());
        var channels = new PayloadWriter();
        IntStream.of(ChannelIds.TOPOLOGY, ChannelIds.PMIX, ChannelIds.RANK_STATE, ChannelIds.CROSS_STEP)
                .forEach(channels::number);
        golden.add("channels", channels.toBytes()).assertUnchanged();
    }

    @Test
    void theAgentsMessages() throws IOException {
        GoldenBytes golden = golden("agent");
        var program = new Request.Program(3, List.of("app", "argument"), Map.of("wdir", "/"));
        addAll(
                golden,
                Message.class,
                MessageCodec::encode,
                List.of(
                        new Message.Join("node", RANKS),
                        new Message.Left(1, Departure.VANISHED, List.of(ROUND)),
                        new Message.Exited(1, new Exit(2, 3), Departure.FINALIZED),
                        new Message.Missed(1, "in MPI_Init"),
                        new Message.Reached(Stage.LAUNCHED),
                        new Message.Failed(new Failure(1, "node", 7, "caf\u00e9", Failure.Kind.ABORT)),
                        new Message.Welcome(true, new SpawnContext(9, "parent", Map.of("key", "value"))),
                        new Message.Rejected("no"),
                        new Message.Complete(new Layout(List.of(new Layout.Node(3, "node", RANKS)))),
                        new Message.Lost(OnLoss.ULFM, RANKS),
                        new Message.Broken("fence"),
                        new Message.Dismissed(),
                        new Message.Query(1, Message.Operation.PUBLISH, "service", "port"),
                        new Message.Spawn(1, new Request.Spawn(List.of(program), Map.of("key", "value"))),
                        new Message.Fetch(new KeyVersion("k\u00ff", 2, 1)),
                        new Message.Withdrawal(ROUND),
                        new Message.WhoHasArrived(ROUND),
                        new Message.WhoIsDying()));
        addNames(
                golden,
                Departure.values(),
                Stage.values(),
                Failure.Kind.values(),
                Message.Operation.values(),
                Collective.Kind.values());
        golden.add("Answer", Answer.granted(RANKS).encode())
                .add("Answer", Answer.refused("why").encode());
        Collective connect = Collective.of(Collective.Kind.CONNECT, Map.of(0, RANKS, 2, RangeSet.only(1)), "");
        golden.add("Collective", connect.name().getBytes(UTF_8)).assertUnchanged();
    }

    /** The second of two nodes enters a fence and a ring, with full and with direct modex. */
    @Test
    void aNodesPartOfACollective() throws IOException {
        GoldenBytes golden = golden("collectives");
        for (boolean directModex : List.of(false, true)) {
            var clock = new Clock();
            List<Machine> machines = Machine.network(3, clock, (from, to, frame, deliver) -> {
                if (frame instanceof Frame.Contribution) {
                    golden.add(directModex ? "direct" : "full", framed(frame));
                }
                clock.schedule(Duration.ZERO, deliver);
            });
            var tree = new TreeRoot(new TreeSettings(Shape.FLAT, AMPLE, List.of("1", "2")), clock);
            machines.get(0).listen(tree::adopt);
            var step = new StepIdentity(0, "job", 2);
            var rules = new StepRules(AMPLE, Duration.ZERO, directModex);
            var steps = new StepRegistry(new NameTable(), tree, clock, Duration.ZERO);
            new RootCore(step, rules, SpawnContext.NONE, steps, tree, clock, mock(RootCore.Observer.class));
            NodeCore.Observer observer = mock(NodeCore.Observer.class, CALLS_REAL_METHODS);
            NodeCore core = null;
            LocalRank rank = null;
            for (Machine machine : machines.subList(1, 3)) {
                var member = new TreeMember(machine, machine);
                member.join("" + machine.index(), AMPLE);
                rank = new LocalRank(machine.index() - 1, 0);
                core = new NodeCore(step, "node", List.of(rank), member, machine, observer);
            }
            clock.runUntil(() -> false, Duration.ofSeconds(1));
            for (Request request : List.of(
                    new Request.Init(1, 1),
                    new Request.Put("", "key", "value"),
                    new Request.Fence(null),
                    new Request.Ring("left", "right"))) {
                core.onRequest(rank, request, reply -> {});
            }
            clock.runUntil(() -> false, Duration.ofSeconds(1));
        }
        golden.assertUnchanged();
    }

    @Test
    void pmixMessages() throws IOException {
        GoldenBytes golden = golden("pmix");
        var proc = new Proc("space", 1);
        List<Info> infos = List.of(
                Info.flag("flag"),
                Info.text("text", "\u00ff"),
                Info.bytes("bytes", DATA),
                Info.proc("proc", proc),
                Info.array("array", Info.INFO, List.of(Info.scalar("size", Info.UINT32, 4))));
        golden.add(
                "PmixMessage",
                new PmixMessage(PmixMessage.Kind.CONTROL, 0, 9, proc, List.of(Proc.NOBODY), infos).encode());
        golden.add(
                "PublishedValue",
                new PublishedValue(true, proc, infos.get(1)).encode().getBytes(ISO_8859_1));
        addNames(golden, PmixMessage.Kind.values());
        golden.assertUnchanged();
    }

    @Test
    void theWatchsMessages() throws IOException {
        GoldenBytes golden = golden("watch");
        var events = List.of(new RankRecord.Event("fence", 8, 9));
        var place = new Place(Place.Activity.IN_MPI, "MPI_Recv", "main", "app.c:1", "detail", true, "lack");
        var process = new RankProcess(2, "node", 3, "/app");
        List<WatchMessage> samples = List.of(
                WatchMessage.Simple.CANCELLED,
                new WatchMessage.Hint(1, 2, "hint"),
                new WatchMessage.Trace(1, 2, "> get"),
                new WatchMessage.Ended(new RankRecord(1, 2, "node", 3, 4, 5, 6, events, false)),
                new WatchMessage.ListRanks(1, true),
                new WatchMessage.ReadStacks(1, RANKS, true),
                new WatchMessage.FindPlaces(1),
                new WatchMessage.Places(List.of(Map.entry(place, RANKS))),
                new WatchMessage.Held(process),
                new WatchMessage.Processes(List.of(process)),
                new WatchMessage.Written(1L << 40),
                new WatchMessage.Clock(1L << 40),
                new WatchMessage.Ranks(true, List.of(new RankView(2, "node", 3, RankView.State.STARTED, 4)), 5),
                new WatchMessage.StackTraces(List.of(Map.entry("main", RANKS))));
        addAll(golden, WatchMessage.class, WatchMessage::encode, samples);
        addNames(golden, WatchMessage.Simple.values(), RankView.State.values(), Place.Activity.values());
        golden.assertUnchanged();
        assertThat(samples)
                .allSatisfy(sample ->
                        assertThat(WatchMessage.decode(sample.encode())).hasToString(sample.toString()));
    }
}

// Game.cs tunnel|client ADDRESS KEY: plays against a server that answers each input with Pong.
using System;
using System.Diagnostics;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading;
using Snaprelay;

static class Game
{
    static readonly Stopwatch Clock = Stopwatch.StartNew();
    static long NowUs { get { return Clock.Elapsed.Ticks / 10; } }

    static void Expect(bool condition, string what)
    {
        if (!condition) throw new Exception("expected " + what);
    }

    static void ExpectError(Error error, Action action)
    {
        try { action(); }
        catch (SnaprelayException failure)
        {
            Expect(failure.Error == error && failure.Message.Length > 9, error + ", not " + failure.Error);
            return;
        }
        Expect(false, error.ToString());
    }

    static byte[] Input(int tick)
    {
        return new[] { 0, tick, 0 }.SelectMany(BitConverter.GetBytes).ToArray();
    }

    static void ThroughTheTunnel(string address, string key)
    {
        ExpectError(Error.Key, () => new Tunnel(address, "no key"));
        using (var keyless = new Tunnel(address))
        {
            while (keyless.Status != Status.Failing) Thread.Sleep(10);
            Expect(keyless.Error == Error.RefusedKeyRequired && keyless.StatusText.Contains("key"), "a refusal");
        }
        var tunnel = new Tunnel(address, key);
        var socket = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
        socket.Connect("127.0.0.1", tunnel.Port);
        for (int tick = 0; tick < 100; ++tick)
        {
            IPEndPoint from = null;
            socket.Send(Input(tick), 12);
            Expect(BitConverter.ToInt32(socket.Receive(ref from), 0) == tick, "the tick's snapshot");
        }
        while (tunnel.Stats.FramesReceived < 100) Thread.Sleep(10);
        Stats stats = tunnel.Stats;
        Expect(tunnel.Status == Status.Connected && stats.Encrypted == 1 && stats.FramesSent == 100, "its statistics");
        tunnel.Dispose();
        try { Expect(tunnel.Port < 0, "a closed tunnel to throw"); } catch (ObjectDisposedException) { }
    }

    static void WithTheClient(string address, string key)
    {
        ExpectError(Error.Address, () => new Client("no port"));
        using (var client = new Client(address, new ClientOptions { ServerKey = key }))
        {
            ExpectError(Error.TooLarge, () => client.Send(new byte[70000], NowUs));
            client.Set(Setting.Strategy, (long)Strategy.Hybrid);
            // The paddle's height follows the player's id and last input.
            client.SetPrediction((state, own, input) => BitConverter.GetBytes(55f).CopyTo(state.Array, own + 8), 2);
            bool between = false, predicted = false;
            ulong received = 0;
            for (int tick = 1; received < 30 || !between || !predicted; ++tick)
            {
                Frame frame;
                client.Send(Input(tick), NowUs);
                client.AddInput((ulong)tick, Input(tick));
                Thread.Sleep(17);
                Expect(client.Update(NowUs) == Error.None, "no refusal");
                while (client.Receive(out frame)) received += frame.Bytes.Count == 88 ? 1UL : 0;
                if (!client.Sample(NowUs, out frame)) continue;
                between |= BitConverter.ToSingle(frame.Bytes.Array, 8) % 4 != 0;
                predicted |= Math.Abs(BitConverter.ToSingle(frame.Bytes.Array, 64) - 55) < 1;
                GC.Collect();
            }
            Stats stats = client.Stats;
            Expect(stats.FramesReceived == received && stats.Encrypted == 1 && stats.PendingInputs > 0, "its statistics");
        }
    }

    static void Main(string[] words)
    {
        if (words[0] == "tunnel") ThroughTheTunnel(words[1], words[2]); else WithTheClient(words[1], words[2]);
        Console.WriteLine("played");
    }
}

using System;
using System.Globalization;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography.X509Certificates;
using System.Text;
using System.Threading.Tasks;

namespace Kagami.Tests.Transports
{
    /// <summary>A Go transport that sends back what it gets.</summary>
    internal sealed class EchoServer : IDisposable
    {
        private readonly GoProgram program;

        public EchoServer(string transport, bool tls = false, params string[] flags)
        {
            (Transport, Tls) = (transport, tls);
            program = new GoProgram("internal/testing/csharp/echo", flags.Append("-transport=" + transport).Append("-tls=" + tls).ToArray());
            Port = int.Parse(program.ReadLine().Split(':').Last(), CultureInfo.InvariantCulture);
            Certificate = new X509Certificate2(Convert.FromBase64String(program.ReadLine()));
            DiscoveryPort = flags.Contains("-announce") ? int.Parse(program.ReadLine(), CultureInfo.InvariantCulture) : 0;
        }

        public string Transport { get; }
        public bool Tls { get; }
        public int Port { get; }
        public int DiscoveryPort { get; }
        public X509Certificate2 Certificate { get; }

        public string Address => AddressAt("localhost");

        public TransportOptions Options => new TransportOptions { Tls = Tls ? new TlsOptions { PinnedCertificates = { Certificate } } : null };

        /// <summary>Runs a check against each transport, with and without TLS, all at once.</summary>
        public static void ForEach(Action<EchoServer> check, bool? tls = null) => Task.WaitAll((
            from transport in "kcp tcp ws".Split(' ')
            from secure in tls == null ? new[] { false, true } : new[] { tls.Value }
            select Task.Factory.StartNew(() => Run(check, transport, secure), TaskCreationOptions.LongRunning)).ToArray());

        public string AddressAt(string host) => $"{Transport}{(Transport == "ws" && Tls ? "s" : "")}://{host}:{Port}";

        public IConnection Dial() => Dialer.For(Address, Options).Dial();

        /// <summary>Waits for a connection to end, and returns its reason, code and text.</summary>
        public string NextClosed() => program.ReadLine();

        public void Stop() => program.EndInput();

        public void Dispose() => program.Dispose();

        private static void Run(Action<EchoServer> check, string transport, bool tls)
        {
            using var server = new EchoServer(transport, tls);
            try
            {
                check(server);
            }
            catch (Exception e)
            {
                throw new AssertionException($"on {transport}{(tls ? " with TLS" : "")}: {e}");
            }
        }
    }

    /// <summary>A TCP server that plays a script to one client.</summary>
    internal sealed class ScriptedServer : IDisposable
    {
        private readonly TcpListener listener = new TcpListener(IPAddress.Loopback, 0);
        private readonly Task<Socket> client;

        public ScriptedServer(Action<NetworkStream> script)
        {
            listener.Start();
            client = Task.Factory.StartNew(listener.AcceptSocket, TaskCreationOptions.LongRunning);
            Played = client.ContinueWith(accepted => script(new NetworkStream(accepted.Result, true)), TaskContinuationOptions.LongRunning);
        }

        public Task Played { get; }

        public string Address => listener.LocalEndpoint.ToString();

        public void Dispose()
        {
            listener.Stop();
            client.ContinueWith(accepted => accepted.Result.Dispose(), TaskContinuationOptions.OnlyOnRanToCompletion);
        }
    }

    internal static class Talk
    {
        public static byte[] Hex(string text) => text.Split(' ', StringSplitOptions.RemoveEmptyEntries).Select(pair => Convert.ToByte(pair, 16)).ToArray();

        public static byte[] Noise(int size, int seed)
        {
            byte[] bytes = new byte[size];
            new Random(seed).NextBytes(bytes);
            return bytes;
        }

        public static Packet Next(this IConnection connection)
        {
            Packet packet = default;
            Assert.Eventually(
                () => connection.TryReceive(out packet) || (connection.CloseError is CloseError error ? throw new AssertionException($"closed: {error}") : false),
                "a packet");
            return packet;
        }

        public static string NextText(this IConnection connection) => Encoding.UTF8.GetString(connection.Next().Payload);

        public static string Ask(this IConnection connection, string text)
        {
            connection.Send(Channel.Reliable, Encoding.UTF8.GetBytes(text));
            connection.Flush();
            return connection.NextText();
        }

        /// <summary>Drops packets until the connection ends.</summary>
        public static CloseError Ending(this IConnection connection)
        {
            Assert.Eventually(() => !connection.TryReceive(out _) && connection.CloseError != null, "the connection to end");
            return connection.CloseError!;
        }

        public static void EndsWith(this IConnection connection, CloseReason reason, string text = "")
        {
            CloseError error = connection.Ending();
            Assert.Equal(reason, error.Reason, $"the reason of <{error}>");
            Assert.Contains(text, error.Text);
        }

        /// <summary>Sends payloads of these sizes, and expects each back in order.</summary>
        public static void Echoes(this IConnection connection, params int[] sizes)
        {
            for (int i = 0; i < sizes.Length; i++)
            {
                connection.Send(Channel.Reliable, Noise(sizes[i], i));
                connection.Flush();
            }
            for (int i = 0; i < sizes.Length; i++)
            {
                Assert.True(connection.Next().Payload.AsSpan().SequenceEqual(Noise(sizes[i], i)), $"payload {i} came back whole");
            }
        }
    }
}

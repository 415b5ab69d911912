using System;
using Kagami.Transport;

namespace Kagami.Tests.Transports
{
    internal static class AddressTests
    {
        [Test]
        public static void OrdinarySpellingsWork()
        {
            foreach (var (typed, meant) in new[]
            {
                ("7777", "localhost:7777"), (" :7777\n", "localhost:7777"), ("*:7777", "localhost:7777"),
                ("0.0.0.0:7777", "localhost:7777"), ("[::]:7777", "localhost:7777"), ("[::1]:7777", "[::1]:7777"),
                ("UDP://192.0.2.1:7777/", "udp://192.0.2.1:7777"), ("tcp://my_pc.local:1", "tcp://my_pc.local:1"),
                ("bücher.example:7777", "xn--bcher-kva.example:7777"), ("ws://example.com", "ws://example.com/"),
                ("https://example.com/play?x=1", "wss://example.com/play?x=1"), ("example.com:8080/play", "ws://example.com:8080/play"),
                ("ws://:8080/play", "ws://localhost:8080/play"), ("ws://[::1]", "ws://[::1]/"),
            })
            {
                Assert.Equal(meant, Address.Parse(Address.KindOf(typed), typed).ToString());
            }
            Assert.Equal(443, Address.Parse(TransportKind.WebSocket, "example.com", tls: true).Port);
            Assert.True(Dialer.For("7777") is KcpDialer { IsEncrypted: false } && Dialer.For("tcp://:1") is TcpDialer && Dialer.For("wss://a") is WebSocketDialer { IsEncrypted: true });
        }

        [Test]
        public static void AMistakeIsNamed()
        {
            foreach (var (typed, complaint) in new[]
            {
                ("", "no host or port"), ("example.com", "missing port"), (":0", "1 to 65535"), ("host:65536", "1 to 65535"), ("host:x", "1 to 65535"),
                ("::1:7777", "[::1]:7777"), ("[::1:7777", "[::1]:7777"), ("1.2.3:7777", "not a host name"), ("010.0.0.1:7777", "not a host name"),
                ("1.2.3.400:7777", "not a host name"), ("my pc:7777", "not a host name"), ("ws://a\r\nb:1", "a\\u000d\\u000ab"),
                ("ftp://host:21", "leave the scheme out"), ("tcp://host:1/path", "only a WebSocket"), ("ws://me:secret@:x", "\"...@:x\""),
            })
            {
                Assert.Contains(complaint, Assert.Throws<FormatException>(() => Dialer.For(typed), typed).Message);
            }
            Assert.Contains("is for the WebSocketDialer", Assert.Throws<FormatException>(() => _ = new KcpDialer("ws://host:1")).Message);
            Assert.Contains("use wss://", Assert.Throws<FormatException>(() => Dialer.For("ws://host", new TransportOptions { Tls = new TlsOptions() })).Message);
            Assert.Contains("IdleTimeout", Assert.Throws<ArgumentException>(() => Dialer.For("1", new TransportOptions { IdleTimeout = TimeSpan.Zero })).Message);
        }
    }
}

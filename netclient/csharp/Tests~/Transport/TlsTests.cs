using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net.Security;
using System.Security.Cryptography;

namespace Kagami.Tests.Transports
{
    internal static class TlsTests
    {
        private const string ServerVariable = "KAGAMI_TRUSTED_SERVER";

        [Test]
        public static void AnUnknownCertificateIsRefusedByDefault() => EchoServer.ForEach(
            server =>
            {
                IDialer dialer = Dialer.For(server.Address, server.Transport == "ws" ? null : new TransportOptions { Tls = new TlsOptions() });
                Assert.True(dialer.IsEncrypted);
                dialer.Dial().EndsWith(CloseReason.Network, "certificate is not trusted for localhost");
            },
            tls: true);

        [Test]
        public static void APinAdmitsOnlyItsCertificate()
        {
            using EchoServer server = new EchoServer("tcp", true), other = new EchoServer("tcp", true);
            TransportOptions options = other.Options;
            options.Tls!.Validate = (sender, certificate, chain, errors) => true;
            Dialer.For(server.Address, options).Dial().EndsWith(CloseReason.Network, "not a pinned one");
        }

        [Test]
        public static void ValidateReplacesTheSystemsCheck()
        {
            using var server = new EchoServer("tcp", true);
            IConnection Dial(RemoteCertificateValidationCallback check) =>
                Dialer.For(server.Address, new TransportOptions { Tls = new TlsOptions { Validate = check } }).Dial();
            using IConnection accepted = Dial((sender, certificate, chain, errors) => errors != SslPolicyErrors.None && certificate.Equals(server.Certificate));
            accepted.Echoes(1);
            Dial((sender, certificate, chain, errors) => false).EndsWith(CloseReason.Network, "Validate refused");
            Dial((sender, certificate, chain, errors) => throw new InvalidOperationException()).EndsWith(CloseReason.Network, "TLS handshake");
        }

        [Test]
        public static void BothSidesMustAgreeOnTls() => EchoServer.ForEach(server =>
        {
            string address = $"{server.Transport}{(server.Transport == "ws" && !server.Tls ? "s" : "")}://localhost:{server.Port}";
            CloseError error = Dialer.For(address, new TransportOptions { Tls = server.Tls ? null : new TlsOptions() }).Dial().Ending();
            Assert.True(error.Text.Contains("TLS", StringComparison.Ordinal) || error.Text.Contains("400 Bad Request", StringComparison.Ordinal), error.ToString());
        });

        /// <summary>Another process is given a trust store of its own, with the server's certificate in it.</summary>
        [Test]
        public static void TheSystemsTrustCoversOnlyTheNameOnTheCertificate()
        {
            using var server = new EchoServer("kcp", true);
            string store = Path.Combine(Path.GetTempPath(), Path.GetRandomFileName());
            string file = Path.Combine(Directory.CreateDirectory(Path.Combine(store, ".mono/new-certs/Trust")).FullName, SubjectHash() + ".0");
            try
            {
                File.WriteAllText(file, $"-----BEGIN CERTIFICATE-----\n{Convert.ToBase64String(server.Certificate.RawData, Base64FormattingOptions.InsertLineBreaks)}\n-----END CERTIFICATE-----\n");
                using Process child = Process.Start(new ProcessStartInfo(Runner.OnMono ? "mono" : "dotnet")
                {
                    Arguments = $"\"{typeof(Runner).Assembly.Location}\" {nameof(WithATrustStoreFromTheParent)}",
                    Environment = { ["SSL_CERT_FILE"] = file, ["XDG_CONFIG_HOME"] = store, [ServerVariable] = server.Address },
                    UseShellExecute = false,
                    RedirectStandardOutput = true,
                });
                Assert.Contains("1 passed and 0 failed", child.StandardOutput.ReadToEnd());
            }
            finally
            {
                Directory.Delete(store, true);
            }
        }

        [Test(Explicit = true)]
        public static void WithATrustStoreFromTheParent()
        {
            string address = Assert.NotNull(Environment.GetEnvironmentVariable(ServerVariable), ServerVariable);
            IConnection Dial(string? name) => Dialer.For(address, new TransportOptions { Tls = new TlsOptions { ServerName = name } }).Dial();
            using IConnection trusted = Dial(null);
            trusted.Echoes(1);
            Dial("game.example.com").EndsWith(CloseReason.Network, "not trusted for game.example.com");
        }

        /// <summary>OpenSSL's name for the file of a certificate whose subject is CN=echo.</summary>
        private static string SubjectHash()
        {
#pragma warning disable CA5350 // OpenSSL chose the hash.
            using var sha1 = SHA1.Create();
#pragma warning restore CA5350
            return string.Concat(sha1.ComputeHash(Talk.Hex("31 0d 30 0b 06 03 55 04 03 0c 04 65 63 68 6f")).Take(4).Reverse().Select(b => $"{b:x2}"));
        }
    }
}

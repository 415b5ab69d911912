#nullable enable
using System;
using System.Collections.Generic;
using System.Net.Security;
using System.Security.Cryptography.X509Certificates;

namespace Kagami
{
    /// <summary>The options of a dialer, which copies them.</summary>
    public sealed class TransportOptions
    {
        /// <summary>Switches encryption on; the server must agree. A wss:// address needs none. Default: no encryption.</summary>
        public TlsOptions? Tls { get; set; }

        /// <summary>How long connecting may take, TLS included. Default: 10 s.</summary>
        public TimeSpan DialTimeout { get; set; } = TimeSpan.FromSeconds(10);

        /// <summary>How long the server may be silent. Default: 20 s.</summary>
        public TimeSpan IdleTimeout { get; set; } = TimeSpan.FromSeconds(20);

        /// <summary>How long a live server may acknowledge nothing new. Default: 30 s.</summary>
        public TimeSpan StallTimeout { get; set; } = TimeSpan.FromSeconds(30);

        /// <summary>How long a closed connection goes on delivering its queue. Default: 5 s.</summary>
        public TimeSpan CloseTimeout { get; set; } = TimeSpan.FromSeconds(5);

        /// <summary>How many bytes may wait for the game to receive them, up to 256 MiB. Default: 64 MiB.</summary>
        public int ReceiveQueueBytes { get; set; } = 64 << 20;
    }

    /// <summary>How to check the server. By default its certificate must be one that the system trusts for the dialled host.</summary>
    public sealed class TlsOptions
    {
        /// <summary>The name that the certificate must bear. Default: the host that is dialled.</summary>
        public string? ServerName { get; set; }

        /// <summary>
        /// If there are any, the server must have one of exactly these certificates, whatever its
        /// issuer, names and dates. This suits a self-signed certificate that ships with the game.
        /// </summary>
        public ICollection<X509Certificate> PinnedCertificates { get; } = new List<X509Certificate>();

        /// <summary>Replaces the system's check. It runs on a background thread, after any pin has matched.</summary>
        public RemoteCertificateValidationCallback? Validate { get; set; }
    }
}

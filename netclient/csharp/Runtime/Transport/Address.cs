#nullable enable
using System;
using System.Globalization;
using System.Linq;
using System.Net;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading.Tasks;

namespace Kagami.Transport
{
    internal enum TransportKind { Kcp, Tcp, WebSocket }

    /// <summary>A server's address as somebody typed it, taken apart. docs/transports.md lists the spellings.</summary>
    internal sealed class Address
    {
        private const int MostCandidates = 8;
        private const string HowToWrite = "write it as \"host:7777\"";

        // It matches any text. What is wrong with a part is found afterwards.
        private static readonly Regex Parts = new Regex(
            @"^((?<scheme>[^:/?#]*)://)?((?<user>[^/?#]*)@)?(?<server>[^/?#]*)(?<path>.*)$", RegexOptions.Singleline);
        private static readonly Regex HostAndPortParts = new Regex(@"^((?<port>[0-9]+)|(\[(?<host>[^\[\]]+)\]|(?<host>[^:\[\]]*))(:(?<port>[^:]*))?)\z");
        private static readonly Regex HostName = new Regex(@"^(?![0-9.]+\z)[\p{L}\p{Nd}\p{M}_.-]+\z");
        private static readonly Regex Dotted = new Regex(@"^(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){3}\z");
        private static readonly Regex NotForUrls = new Regex(@"[^A-Za-z0-9._~!$&'()*+,;=:@/?%\[\]-]+|%(?![0-9A-Fa-f]{2})");

        private readonly string scheme;
        private readonly bool hasPort;

        private Address(TransportKind kind, Match parts, bool tls, string defaultHost)
        {
            scheme = parts.Groups["scheme"].Value.ToLowerInvariant();
            if (parts.Groups["scheme"].Success && KindOfScheme(scheme) != kind)
            {
                throw new FormatException(KindOfScheme(scheme) is TransportKind other
                    ? $"{scheme}:// is for the {other}Dialer"
                    : "leave the scheme out, or use kcp://, tcp://, ws:// or wss://");
            }
            Kind = kind;
            Encrypted = tls || scheme is "wss" or "https";
            if (tls && scheme is "ws" or "http")
            {
                throw new FormatException("it is not encrypted, yet TransportOptions.Tls is set; use wss://");
            }

            User = parts.Groups["user"].Value;
            string path = parts.Groups["path"].Value;
            if (kind != TransportKind.WebSocket && (User.Length > 0 || path is not ("" or "/")))
            {
                throw new FormatException("only a WebSocket address can have a user, a path or a query");
            }
            PathAndQuery = NotForUrls.Replace((path.StartsWith('/') ? "" : "/") + path.Split('#')[0], Escape);

            var (host, port) = Split(parts.Groups["server"].Value);
            hasPort = port.Length > 0;
            Port = hasPort ? ParsePort(port)
                : kind == TransportKind.WebSocket && host.Length > 0 ? (Encrypted ? 443 : 80)
                : throw new FormatException("missing port; " + HowToWrite);
            Host = ParseHost(host) ?? defaultHost;
        }

        public TransportKind Kind { get; }
        public bool Encrypted { get; }

        /// <summary>An IP address with no brackets, or a name in ASCII.</summary>
        public string Host { get; }
        public int Port { get; }

        /// <summary>"user:password" as a URL spells it, or empty.</summary>
        public string User { get; }
        public string PathAndQuery { get; }

        public string HostAndPort => FormattableString.Invariant($"{BracketedHost}:{Port}");

        /// <summary>The host, and the port if one was given.</summary>
        public string Authority => hasPort ? HostAndPort : BracketedHost;

        public bool IsLoopback => IsLocalhost || (IPAddress.TryParse(Host, out IPAddress? ip) && IPAddress.IsLoopback(ip));

        private bool IsLocalhost => Host.Equals("localhost", StringComparison.OrdinalIgnoreCase);

        private string BracketedHost => Host.Contains(':', StringComparison.Ordinal) ? $"[{Host}]" : Host;

        /// <param name="kind">The transport that the address has to be for.</param>
        /// <param name="text">What was typed.</param>
        /// <param name="tls">Whether the options ask for TLS.</param>
        /// <param name="defaultHost">What an empty or unspecified host stands for.</param>
        public static Address Parse(TransportKind kind, string text, bool tls = false, string defaultHost = "localhost")
        {
            text = text.Trim();
            try
            {
                return new Address(kind, Parts.Match(text), tls, defaultHost);
            }
            catch (FormatException e)
            {
                int at = text.LastIndexOf('@'); // what comes before it may be a password
                throw new FormatException($"address {Json.Quote(at < 0 ? text : "..." + text.Substring(at))}: {e.Message}");
            }
        }

        public static TransportKind KindOf(string text)
        {
            GroupCollection parts = Parts.Match(text.Trim()).Groups;
            return KindOfScheme(parts["scheme"].Value.ToLowerInvariant())
                ?? (parts["path"].Value is "" or "/" ? TransportKind.Kcp : TransportKind.WebSocket);
        }

        /// <summary>Looks the host up, within the time for a dial. The families take turns, in case one has no route.</summary>
        public IPEndPoint[] Resolve(Limits limits)
        {
            IPAddress[] found = IPAddress.TryParse(Host, out IPAddress? literal) ? new[] { literal }
                : IsLocalhost ? new[] { IPAddress.Loopback, IPAddress.IPv6Loopback } // a hosts file may list only one
                : LookUp(limits);
            return found
                .Select(ip => ip.IsIPv4MappedToIPv6 ? ip.MapToIPv4() : ip)
                .GroupBy(ip => ip.AddressFamily)
                .SelectMany(family => family.Select((ip, turn) => (ip, turn)))
                .OrderBy(candidate => candidate.turn)
                .Take(MostCandidates)
                .Select(candidate => new IPEndPoint(candidate.ip, Port))
                .ToArray();
        }

        /// <summary>The address in full, without any user.</summary>
        public override string ToString() => Kind == TransportKind.WebSocket
            ? (Encrypted ? "wss://" : "ws://") + Authority + PathAndQuery
            : (scheme.Length > 0 ? scheme + "://" : "") + HostAndPort;

        private IPAddress[] LookUp(Limits limits)
        {
            Task<IPAddress[]> lookup = Dns.GetHostAddressesAsync(Host);
            return Task.WaitAny(new Task[] { lookup }, (int)Math.Min(limits.Dial, int.MaxValue)) < 0 ? throw new LinkException(limits.Unanswered(this))
                : lookup.Exception == null && lookup.Result.Length > 0 ? lookup.Result
                : throw new LinkException(CloseReason.Network, $"looking up {Host}: {lookup.Exception?.GetBaseException().Message ?? "it has no address"}");
        }

        private static TransportKind? KindOfScheme(string scheme) => scheme switch
        {
            "kcp" or "udp" => TransportKind.Kcp,
            "tcp" => TransportKind.Tcp,
            "ws" or "wss" or "http" or "https" => TransportKind.WebSocket,
            _ => null,
        };

        private static (string Host, string Port) Split(string server)
        {
            Match parts = HostAndPortParts.Match(server);
            return server.Length == 0 ? throw new FormatException("it has no host or port; " + HowToWrite)
                : !parts.Success ? throw new FormatException("its colons or brackets are misplaced; write an IPv6 address as \"[::1]:7777\"")
                : (parts.Groups["host"].Value, parts.Groups["port"].Value);
        }

        private static string Escape(Match run) => string.Concat(Encoding.UTF8.GetBytes(run.Value).Select(b => $"%{b:X2}"));

        private static int ParsePort(string text) =>
            ushort.TryParse(text, NumberStyles.None, CultureInfo.InvariantCulture, out ushort port) && port > 0
                ? port
                : throw new FormatException($"the port {Json.Quote(text)} is not a number from 1 to 65535");

        /// <summary>Returns null for a host that is left open.</summary>
        private static string? ParseHost(string text)
        {
            if (text is "" or "*")
            {
                return null;
            }
            // IPAddress alone would also take "1.2.3" and octal numbers.
            if ((text.Contains(':', StringComparison.Ordinal) || Dotted.IsMatch(text))
                && IPAddress.TryParse(text.Replace("%25", "%", StringComparison.Ordinal), out IPAddress? ip))
            {
                return ip.Equals(IPAddress.Any) || ip.Equals(IPAddress.IPv6Any) ? null : ip.ToString();
            }
            try
            {
                return HostName.IsMatch(text) ? new IdnMapping().GetAscii(text) : throw NotAHost(text);
            }
            catch (ArgumentException)
            {
                throw NotAHost(text);
            }
        }

        private static FormatException NotAHost(string text) => new FormatException($"{Json.Quote(text)} is not a host name or an IP address");
    }
}

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Kagami.Tests.Conformance
{
    /// <summary>A client whose clock and links follow a recording.</summary>
    internal sealed class Replay
    {
        private readonly FakeNetwork network = new();
        private readonly List<Raw> events = new();

        public Replay(Json config, bool? timeline = null)
        {
            var settings = new ClientConfig
            {
                Credentials = FakeNetwork.Bytes(config["credentials"].AsString),
                Route = config["route"].AsString,
                Version = config["version"].AsString,
                ManualReady = config["manualReady"].AsBool,
                Timeline = timeline ?? config["timeline"].AsBool,
                ConnectTimeout = Span(config["connectTimeout"]),
                RequestTimeout = Span(config["requestTimeout"]),
                MaxObjects = config["maxObjects"].AsInt,
                SendQueueBytes = config["sendQueueBytes"].AsInt,
                PredictionTolerance = Notation.Double(config["predictionTolerance"]),
                Smoothness = Notation.Double(config["smoothness"]),
                MinInterpolationDelay = Span(config["minDelay"]),
                MaxInterpolationDelay = Span(config["maxDelay"]) == TimeSpan.Zero ? null : Span(config["maxDelay"]),
                Extrapolation = Span(config["extrapolation"]),
            };
            Driver = new Driver(network.Drives(settings), config["challenges"].AsBool, config["rooms"].AsBool, network.Dialer, events.Add);
            network.Dialled = name => Driver.Emit("dial", name);
            network.Sent = (link, channel, payload) => Driver.Emit("send", link, channel, payload.ToArray());
            network.Closed = (link, error) => Driver.Emit("close", link, error.Reason);
        }

        public Driver Driver { get; }

        /// <summary>Gives the bytes to deliver for the payload of a receive action.</summary>
        public Func<Json, byte[]> Payload { get; set; } = hex => FakeNetwork.Bytes(hex.AsString);

        public static IEnumerable<(string Name, Json Recording)> Recordings(string folder) =>
            from name in Json.Parse(File.ReadAllText(Path.Combine(folder, "index.json"))).Items
            select (name.AsString, Json.Parse(File.ReadAllText(Path.Combine(folder, name.AsString + ".json"))));

        /// <summary>Plays each recording in a folder, and writes its events beside it.</summary>
        public static void Folder(string folder)
        {
            foreach ((string name, Json recording) in Recordings(folder))
            {
                var replay = new Replay(recording["config"]);
                File.WriteAllLines(
                    Path.Combine(folder, name + ".got"), recording["steps"].Items.Select(step => replay.Play(step).ToString()));
            }
        }

        /// <summary>Returns the events of a step.</summary>
        public Raw Play(Json step, bool look = true)
        {
            events.Clear();
            network.Now = Notation.Long(step["at"]) * Nanoseconds.Microsecond;
            foreach (IReadOnlyList<Json> a in step["do"].Items.Select(action => action.Items))
            {
                switch (a[0].AsString)
                {
                    case "receive":
                        Link(a)?.Deliver(Payload(a[3]), (Channel)a[2].AsInt, Notation.Long(a[4]) * Nanoseconds.Microsecond);
                        break;
                    case "end":
                        Link(a)?.End(new CloseError((CloseReason)a[2].AsInt, a[4].AsString, a[3].AsInt));
                        break;
                    case "silence":
                        if (Link(a) is FakeLink link)
                        {
                            link.Silence = Span(a[2]);
                        }

                        break;
                    case "look" when !look:
                        break;
                    default:
                        Driver.Do(a);
                        break;
                }
            }
            return Notation.List(events);
        }

        private static TimeSpan Span(Json microseconds) => new(Notation.Long(microseconds) * 10);

        /// <summary>A client that has failed to dial plays on, so that the comparison can say so.</summary>
        private FakeLink? Link(IReadOnlyList<Json> action) => network.Links.ElementAtOrDefault(action[1].AsInt);
    }
}

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Kagami.Rooms;
using Kagami.Tests.Suite;

namespace Kagami.Tests.Conformance
{
    internal sealed partial class Driver
    {
        private RoomClient? rooms;

        private static int ReasonOf(Exception error) => (int?)(error as LobbyException)?.Reason ?? 0;

        private static Raw Describe(RoomInfo room) => Notation.Object(
            ("id", room.Id), ("code", room.Code), ("seats", room.Seats), ("players", room.Players), ("ready", room.Ready), (
                "locked", room.IsLocked),
            ("started", room.IsStarted), ("data", Notation.Object(room.Data.Select(entry => (entry.Key, (object?)entry.Value)).ToArray())));

        private static Raw Describe(Party? party) =>
            Notation.Object(("code", party?.Code ?? ""), ("members", party?.Members ?? 0), ("leader", party?.IsLeader ?? false));

        private static bool Flag(Json json) => !json.IsNull && json.AsBool;

        private static void Fill(IDictionary<string, string> data, Json json)
        {
            foreach (KeyValuePair<string, Json> entry in json.IsNull ? new Dictionary<string, Json>() : json.Members)
            {
                data.Add(entry.Key, entry.Value.AsString);
            }
        }

        private static RoomOptions OptionsOf(Json json)
        {
            var options = new RoomOptions { Seats = json["seats"].IsNull ? 0 : json["seats"].AsInt, Private = Flag(json["private"]) };
            Fill(options.Data, json["data"]);
            return options;
        }

        private NetworkClient UseRooms(ClientConfig config)
        {
            rooms = new RoomClient(GameSchema.Create(), config);
            rooms.Entered += room => Emit("enter", Describe(room));
            rooms.EnterFailed += error => Emit("notEntered", ReasonOf(error));
            rooms.InfoChanged += room => Emit("info", Describe(room));
            rooms.Started += () => Emit("start");
            rooms.PartyChanged += party => Emit("party", Describe(party));
            return rooms.Room;
        }

        /// <summary>Returns false for an action that is the room's.</summary>
        private bool ActOnRooms(RoomClient client, IReadOnlyList<Json> a)
        {
            Action? act = a[0].AsString switch
            {
                "connect" => () => client.Connect(Dialers(a)[0], Dialers(a)[1..]),
                "login" => () => client.Lobby.SetLogin(a[1].AsString, FakeNetwork.Bytes(a[2].AsString)),
                "list" => () => List(client, a[1]),
                "create" => () => client.CreateAsync(OptionsOf(a[1])),
                "joinOrCreate" => () => client.JoinOrCreateAsync(OptionsOf(a[1])),
                "join" => () => client.JoinAsync(a[1].AsString),
                "joinByCode" => () => client.JoinByCodeAsync(a[1].AsString),
                "createParty" => () => Joined(client.CreatePartyAsync()),
                "joinParty" => () => Joined(client.JoinPartyAsync(a[1].AsString)),
                "setReady" => () => client.SetReady(a[1].AsBool),
                "leave" => client.Leave,
                "leaveParty" => client.LeaveParty,
                _ => null,
            };
            act?.Invoke();
            return act != null;
        }

        private void List(RoomClient client, Json json)
        {
            var filter = new RoomFilter { Open = Flag(json["open"]), Mine = Flag(json["mine"]) };
            Fill(filter.Data, json["data"]);
            Report(client.ListAsync(filter), page => Emit("page", page.Rooms.Select(Describe)), Refused);
        }

        private void Joined(Task<Party> task) => Report(task, party => Emit("joined", Describe(party)), Refused);

        private void Refused(Exception error) => Emit("refused", ReasonOf(error));
    }
}

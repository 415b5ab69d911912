// The few declarations of Mirror that Player.cs needs to compile.
using System;

namespace Mirror
{
    public abstract class NetworkBehaviour : UnityEngine.MonoBehaviour
    {
        public bool isLocalPlayer { get; }
    }

    [AttributeUsage(AttributeTargets.Field)]
    public class SyncVarAttribute : Attribute
    {
        public string? hook;
    }

    [AttributeUsage(AttributeTargets.Method)]
    public class CommandAttribute : Attribute { }

    [AttributeUsage(AttributeTargets.Method)]
    public class ClientRpcAttribute : Attribute { }
}

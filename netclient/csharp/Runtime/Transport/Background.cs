#nullable enable
using System;
using System.Threading;

namespace Kagami.Transport
{
    internal static class Background
    {
        /// <summary>Runs work on a thread that does not keep the process alive. An exception goes to fail, since it would end the game.</summary>
        public static void Start(string name, Action work, Action<CloseError> fail) => new Thread(() =>
        {
            try
            {
                work();
            }
            catch (Exception e)
            {
                fail(LinkException.Explain(e));
            }
        })
        { Name = "Kagami " + name, IsBackground = true }.Start();
    }
}

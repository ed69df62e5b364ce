<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="zh_CN">
<context>
    <name>AboutDialog</name>
    <message>
        <source>Licences</source>
        <translation>许可证</translation>
    </message>
    <message>
        <source>A private AI on your own computer.</source>
        <translation>在自己电脑上运行的私密 AI。</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>About Inglenook</source>
        <translation>关于 Inglenook</translation>
    </message>
</context>
<context>
    <name>AccessTab</name>
    <message>
        <source>Any free one</source>
        <translation>任意空闲端口</translation>
    </message>
    <message>
        <source>API key</source>
        <translation>API 密钥</translation>
    </message>
    <message>
        <source>None</source>
        <translation>无</translation>
    </message>
    <message>
        <source>Set by {variable}</source>
        <translation>由 {variable} 设定</translation>
    </message>
    <message>
        <source>Without a key, only programs that run under your account get in. With one, every program must send it, and may run under any account.</source>
        <translation>不设密钥时，只有以你的账户运行的程序可以连接。设了密钥后，每个程序都必须发送它，但可以用任何账户运行。</translation>
    </message>
    <message>
        <source>Make one</source>
        <translation>生成</translation>
    </message>
    <message>
        <source>Make a key</source>
        <translation>生成密钥</translation>
    </message>
    <message>
        <source>Copy the key</source>
        <translation>复制密钥</translation>
    </message>
    <message>
        <source>Needs a key. What is sent is not encrypted, so trust the network.</source>
        <translation>需要密钥。传输内容不加密，请只在可信的网络中使用。</translation>
    </message>
    <message>
        <source>Turn the server off to change these three.</source>
        <translation>关闭服务器后才能更改这三项。</translation>
    </message>
    <message>
        <source>Origin to allow</source>
        <translation>要允许的来源</translation>
    </message>
    <message>
        <source>Such as app://obsidian.md</source>
        <translation>例如 app://obsidian.md</translation>
    </message>
    <message>
        <source>Allow</source>
        <translation>允许</translation>
    </message>
    <message>
        <source>Web pages and plug-ins are kept out, but for those allowed here.</source>
        <translation>除了在这里允许的，网页和插件一律不能连接。</translation>
    </message>
    <message>
        <source>The server then goes on when you close the window.</source>
        <translation>关闭窗口后，服务器会继续运行。</translation>
    </message>
    <message>
        <source>Port</source>
        <translation>端口</translation>
    </message>
    <message>
        <source>Let in the local network</source>
        <translation>允许局域网访问</translation>
    </message>
    <message>
        <source>Allowed origins</source>
        <translation>允许的来源</translation>
    </message>
    <message>
        <source>Start with the app</source>
        <translation>随应用启动</translation>
    </message>
    <message>
        <source>If the server is on when you quit, it is on again the next time.</source>
        <translation>如果退出时服务器开着，下次会自动开启。</translation>
    </message>
    <message>
        <source>Stay in the tray</source>
        <translation>常驻托盘</translation>
    </message>
    <message>
        <source>This desktop has no tray.</source>
        <translation>当前桌面没有托盘。</translation>
    </message>
    <message>
        <source>Stop allowing {origin}</source>
        <translation>不再允许 {origin}</translation>
    </message>
</context>
<context>
    <name>AnswerBody</name>
    <message>
        <source>Answer</source>
        <translation>回答</translation>
    </message>
    <message>
        <source>Progress</source>
        <translation>进度</translation>
    </message>
    <message>
        <source>Reading…</source>
        <translation>正在阅读…</translation>
    </message>
    <message>
        <source>Waiting for the model…</source>
        <translation>正在等待模型…</translation>
    </message>
</context>
<context>
    <name>ApprovalCard</name>
    <message>
        <source>Show it larger</source>
        <translation>放大查看</translation>
    </message>
    <message>
        <source>Allow {tool}?</source>
        <translation>允许使用 {tool} 吗？</translation>
    </message>
    <message>
        <source>Allow {tool}, from {source}?</source>
        <translation>允许使用来自 {source} 的 {tool} 吗？</translation>
    </message>
    <message>
        <source>Exactly this is sent to {destination}:</source>
        <translation>发送给 {destination} 的内容正是这些：</translation>
    </message>
    <message>
        <source>It creates this file:</source>
        <translation>它将创建这个文件：</translation>
    </message>
    <message>
        <source>It changes this file:</source>
        <translation>它将修改这个文件：</translation>
    </message>
    <message>
        <source>It is given this:</source>
        <translation>它将收到这些内容：</translation>
    </message>
</context>
<context>
    <name>Attachments</name>
    <message>
        <source>Pasted picture</source>
        <translation>粘贴的图片</translation>
    </message>
    <message>
        <source>Pasted text</source>
        <translation>粘贴的文本</translation>
    </message>
</context>
<context>
    <name>Banner</name>
    <message>
        <source>Progress</source>
        <translation>进度</translation>
    </message>
    <message>
        <source>Dismiss</source>
        <translation>关闭提示</translation>
    </message>
</context>
<context>
    <name>BatchDialog</name>
    <message>
        <source>Questions</source>
        <translation>问题文件</translation>
    </message>
    <message>
        <source>Results</source>
        <translation>结果文件</translation>
    </message>
    <message>
        <source>Start</source>
        <translation>开始</translation>
    </message>
    <message>
        <source>{name} answers each line of a .txt or JSON Lines file, with this chat&apos;s settings. If it is interrupted, start it again with the same files to resume.</source>
        <translation>{name} 会按此对话的设置，逐行回答 .txt 或 JSON Lines 文件中的问题。如果中途中断，用相同的文件再次开始即可继续。</translation>
    </message>
    <message>
        <source>Answer a batch</source>
        <translation>批量回答</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Lines (*.jsonl *.json *.csv *.tsv *.txt);;All files (*)</source>
        <translation>问题列表 (*.jsonl *.json *.csv *.tsv *.txt);;所有文件 (*)</translation>
    </message>
    <message>
        <source>Choose…</source>
        <translation>选择…</translation>
    </message>
    <message>
        <source>Choose the file: {name}</source>
        <translation>选择文件：{name}</translation>
    </message>
    <message>
        <source>Answering {name}</source>
        <translation>正在回答 {name}</translation>
    </message>
</context>
<context>
    <name>BlockTools</name>
    <message>
        <source>Copy table</source>
        <translation>复制表格</translation>
    </message>
    <message>
        <source>Save code…</source>
        <translation>保存代码…</translation>
    </message>
    <message>
        <source>Copy code</source>
        <translation>复制代码</translation>
    </message>
    <message>
        <source>Show the diagram</source>
        <translation>显示图表</translation>
    </message>
    <message>
        <source>Show the source</source>
        <translation>显示源代码</translation>
    </message>
</context>
<context>
    <name>Bubble</name>
    <message>
        <source>You said</source>
        <translation>你说</translation>
    </message>
    <message>
        <source>Show all</source>
        <translation>显示全部</translation>
    </message>
</context>
<context>
    <name>BugDialog</name>
    <message>
        <source>Details</source>
        <translation>详情</translation>
    </message>
    <message>
        <source>Copy the details</source>
        <translation>复制详情</translation>
    </message>
    <message>
        <source>Your chats are saved, and you can go on working. If it happens again, please report it with these details. Read them first: they may quote what you typed.</source>
        <translation>对话都已保存，可以继续使用。如果再次出现，请附上这些详情反馈给我们。发送前请先看一遍，其中可能含有你输入的内容。</translation>
    </message>
    <message>
        <source>Inglenook met an unexpected error</source>
        <translation>Inglenook 遇到了意外错误</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Copied</source>
        <translation>已复制</translation>
    </message>
</context>
<context>
    <name>BugWatch</name>
    <message>
        <source>Inglenook&apos;s files have changed, perhaps by an upgrade. Restart it.</source>
        <translation>Inglenook 的文件已发生变化，可能是刚刚升级过。请重新启动。</translation>
    </message>
</context>
<context>
    <name>CallCard</name>
    <message>
        <source>Tool result</source>
        <translation>工具结果</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
    <message>
        <source>Undo the change to the file</source>
        <translation>撤销对文件的修改</translation>
    </message>
    <message>
        <source>Tool call: {name}</source>
        <translation>调用工具：{name}</translation>
    </message>
    <message>
        <source>Declined</source>
        <translation>已拒绝</translation>
    </message>
    <message>
        <source>Failed</source>
        <translation>失败</translation>
    </message>
    <message>
        <source>Undone</source>
        <translation>已撤销</translation>
    </message>
    <message>
        <source>No result</source>
        <translation>没有结果</translation>
    </message>
    <message>
        <source>Needs your approval</source>
        <translation>需要你批准</translation>
    </message>
    <message>
        <source>Running… {s} s</source>
        <translation>正在运行… {s} 秒</translation>
    </message>
    <message>
        <source>Writing…</source>
        <translation>正在生成…</translation>
    </message>
    <message>
        <source>Waiting…</source>
        <translation>等待中…</translation>
    </message>
    <message>
        <source>{ms} ms</source>
        <translation>{ms} 毫秒</translation>
    </message>
    <message>
        <source>{s:.1f} s</source>
        <translation>{s:.1f} 秒</translation>
    </message>
    <message>
        <source>None</source>
        <translation>无</translation>
    </message>
    <message>
        <source>Arguments</source>
        <translation>参数</translation>
    </message>
    <message>
        <source>Change</source>
        <translation>改动</translation>
    </message>
    <message>
        <source>Error</source>
        <translation>错误</translation>
    </message>
    <message>
        <source>Result</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>The result is empty.</source>
        <translation>结果为空。</translation>
    </message>
    <message>
        <source>The model was given {given:,} of these {all:,} characters.</source>
        <translation>这 {all:,} 个字符中，有 {given:,} 个交给了模型。</translation>
    </message>
    <message>
        <source>Copy: {name}</source>
        <translation>复制：{name}</translation>
    </message>
</context>
<context>
    <name>CatalogCard</name>
    <message>
        <source>{size} download</source>
        <translation>需下载 {size}</translation>
    </message>
    <message>
        <source>Resume</source>
        <translation>继续</translation>
    </message>
    <message>
        <source>Download</source>
        <translation>下载</translation>
    </message>
    <message>
        <source>Installed</source>
        <translation>已安装</translation>
    </message>
    <message>
        <source>In the queue</source>
        <translation>已加入队列</translation>
    </message>
    <message>
        <source>Downloading</source>
        <translation>正在下载</translation>
    </message>
    <message>
        <source>Add vision</source>
        <translation>启用看图</translation>
    </message>
    <message>
        <source>Many languages</source>
        <translation>多语言</translation>
    </message>
    <message>
        <source>Several languages, no Chinese</source>
        <translation>多语言，不含中文</translation>
    </message>
    <message>
        <source>Chinese and English</source>
        <translation>中文和英文</translation>
    </message>
    <message>
        <source>English</source>
        <translation>英文</translation>
    </message>
</context>
<context>
    <name>ChatActions</name>
    <message>
        <source>{title} (fork)</source>
        <translation>{title}（分支）</translation>
    </message>
</context>
<context>
    <name>ChatList</name>
    <message>
        <source>Chats</source>
        <translation>对话列表</translation>
    </message>
    <message>
        <source>Being answered</source>
        <translation>正在回答</translation>
    </message>
</context>
<context>
    <name>ChatNotes</name>
    <message>
        <source>You are looking at another version of this chat.</source>
        <translation>你正在查看此对话的另一个版本。</translation>
    </message>
    <message>
        <source>Back to the current one</source>
        <translation>回到当前版本</translation>
    </message>
    <message>
        <source>Temporary chat. Nothing of it is saved, and it ends when you leave it.</source>
        <translation>临时对话：不会保存任何内容，离开后即结束。</translation>
    </message>
    <message>
        <source>Keep this chat</source>
        <translation>保存这个对话</translation>
    </message>
    <message>
        <source>, </source>
        <translation>、</translation>
    </message>
    <message>
        <source>Your next message goes to {names}.</source>
        <translation>下一条消息将同时发给 {names}。</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Summarising the older messages…</source>
        <translation>正在总结较早的消息…</translation>
    </message>
    <message>
        <source>The context is full, so the model loses sight of the oldest messages. A summary can stand in for them, and nothing is deleted.</source>
        <translation>上下文已满，模型将看不到最早的消息。可以用摘要代替它们，不会删除任何内容。</translation>
    </message>
    <message>
        <source>Summarise and go on</source>
        <translation>总结后继续</translation>
    </message>
    <message>
        <source>The last answer came from {last}. The next will come from {next}.</source>
        <translation>上一条回答来自 {last}，下一条将由 {next} 回答。</translation>
    </message>
    <message>
        <source>Switch back</source>
        <translation>换回去</translation>
    </message>
</context>
<context>
    <name>ChatPage</name>
    <message>
        <source>Rewrite…</source>
        <translation>改写…</translation>
    </message>
    <message>
        <source>Temporary chat</source>
        <translation>临时对话</translation>
    </message>
    <message>
        <source>Keep this chat</source>
        <translation>保存这个对话</translation>
    </message>
    <message>
        <source>Ask several models…</source>
        <translation>同时问多个模型…</translation>
    </message>
    <message>
        <source>Summarise the older messages</source>
        <translation>总结较早的消息</translation>
    </message>
    <message>
        <source>Think before answering</source>
        <translation>回答前先思考</translation>
    </message>
    <message>
        <source>Attach files</source>
        <translation>添加附件</translation>
    </message>
    <message>
        <source>Attach a folder</source>
        <translation>添加文件夹</translation>
    </message>
    <message>
        <source>Go part by part…</source>
        <translation>逐段处理…</translation>
    </message>
    <message>
        <source>A message in another chat was not sent. {problem}</source>
        <translation>另一个对话中的消息未发送。{problem}</translation>
    </message>
    <message>
        <source>The model had nothing to add. Write the next words yourself, and continue.</source>
        <translation>模型没有要补充的了。可以自己先写几个字，再让它继续。</translation>
    </message>
    <message>
        <source>The answer in “{title}” has ended.</source>
        <translation>“{title}”中的回答已结束。</translation>
    </message>
</context>
<context>
    <name>ChatPreset</name>
    <message>
        <source>User</source>
        <translation>用户</translation>
    </message>
</context>
<context>
    <name>Chip</name>
    <message>
        <source>Remove {name}</source>
        <translation>移除 {name}</translation>
    </message>
</context>
<context>
    <name>ClientsTab</name>
    <message>
        <source>Model id</source>
        <translation>模型 ID</translation>
    </message>
    <message>
        <source>No model is installed</source>
        <translation>尚未安装模型</translation>
    </message>
    <message>
        <source>Client</source>
        <translation>客户端</translation>
    </message>
    <message>
        <source>Set-up for this client</source>
        <translation>此客户端的配置</translation>
    </message>
    <message>
        <source>Copy the id</source>
        <translation>复制 ID</translation>
    </message>
    <message>
        <source>Copy the set-up</source>
        <translation>复制配置</translation>
    </message>
    <message>
        <source>Erase them</source>
        <translation>清除</translation>
    </message>
    <message>
        <source>A coding agent needs a context of 32,000 tokens or more. Raise it in this model&apos;s settings.</source>
        <translation>编程智能体需要至少 32,000 个 token 的上下文。请在此模型的设置中调高。</translation>
    </message>
    <message>
        <source>Add this to {file}</source>
        <translation>把这段内容加到 {file} 中</translation>
    </message>
    <message>
        <source>Clients&apos; prompts take {size} on disk, for all models.</source>
        <translation>所有模型的客户端提示词共占用磁盘 {size}。</translation>
    </message>
    <message>
        <source>Nothing of theirs is on disk.</source>
        <translation>磁盘上没有客户端的内容。</translation>
    </message>
</context>
<context>
    <name>Closing</name>
    <message>
        <source>Carry on in the tray</source>
        <translation>在托盘中继续</translation>
    </message>
    <message>
        <source>Carry on minimised</source>
        <translation>最小化并继续</translation>
    </message>
    <message>
        <source>Inglenook is still working</source>
        <translation>Inglenook 仍在工作</translation>
    </message>
    <message>
        <source>Stop and restart</source>
        <translation>停止并重启</translation>
    </message>
    <message>
        <source>Stop and quit</source>
        <translation>停止并退出</translation>
    </message>
    <message>
        <source>The work is done.</source>
        <translation>任务已完成。</translation>
    </message>
</context>
<context>
    <name>Commands</name>
    <message>
        <source>New chat</source>
        <translation>新对话</translation>
    </message>
    <message>
        <source>Search chats</source>
        <translation>搜索对话</translation>
    </message>
    <message>
        <source>Go to the message box</source>
        <translation>转到输入框</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>Answer again</source>
        <translation>重新回答</translation>
    </message>
    <message>
        <source>Edit the last question</source>
        <translation>编辑上一个问题</translation>
    </message>
    <message>
        <source>Look inside the last answer</source>
        <translation>查看上一条回答的用词概率</translation>
    </message>
    <message>
        <source>Previous message</source>
        <translation>上一条消息</translation>
    </message>
    <message>
        <source>Next message</source>
        <translation>下一条消息</translation>
    </message>
    <message>
        <source>Scroll up</source>
        <translation>向上滚动</translation>
    </message>
    <message>
        <source>Scroll down</source>
        <translation>向下滚动</translation>
    </message>
    <message>
        <source>Previous chat</source>
        <translation>上一个对话</translation>
    </message>
    <message>
        <source>Next chat</source>
        <translation>下一个对话</translation>
    </message>
    <message>
        <source>Show or hide the chat list</source>
        <translation>显示或隐藏对话列表</translation>
    </message>
    <message>
        <source>Show or hide the settings</source>
        <translation>显示或隐藏设置</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>GPU and memory…</source>
        <translation>GPU 与内存…</translation>
    </message>
    <message>
        <source>Open a model file…</source>
        <translation>打开模型文件…</translation>
    </message>
    <message>
        <source>Quick question</source>
        <translation>快速提问</translation>
    </message>
    <message>
        <source>Choose a preset…</source>
        <translation>选择预设…</translation>
    </message>
    <message>
        <source>Save these settings as a preset…</source>
        <translation>将当前设置存为预设…</translation>
    </message>
    <message>
        <source>Add a steering rule…</source>
        <translation>添加引导规则…</translation>
    </message>
    <message>
        <source>Reset the chat&apos;s settings</source>
        <translation>重置此对话的设置</translation>
    </message>
    <message>
        <source>Command palette</source>
        <translation>命令面板</translation>
    </message>
    <message>
        <source>Ctrl+Shift+F; Ctrl+H</source>
        <translation>Ctrl+H; Ctrl+Shift+F</translation>
    </message>
    <message>
        <source>Show or hide the trash</source>
        <translation>显示或隐藏回收站</translation>
    </message>
    <message>
        <source>Import chats…</source>
        <translation>导入对话…</translation>
    </message>
    <message>
        <source>Export this chat…</source>
        <translation>导出此对话…</translation>
    </message>
    <message>
        <source>Export as a manuscript…</source>
        <translation>导出为文稿…</translation>
    </message>
    <message>
        <source>Export all chats…</source>
        <translation>导出全部对话…</translation>
    </message>
    <message>
        <source>Manage, import and export presets…</source>
        <translation>管理、导入和导出预设…</translation>
    </message>
    <message>
        <source>Choose a model…</source>
        <translation>选择模型…</translation>
    </message>
    <message>
        <source>Models on other servers…</source>
        <translation>其他服务器上的模型…</translation>
    </message>
    <message>
        <source>Eject the model</source>
        <translation>从内存中释放模型</translation>
    </message>
    <message>
        <source>Server for other apps…</source>
        <translation>本地 API 服务…</translation>
    </message>
    <message>
        <source>Ctrl+Shift+B; Shift+F7</source>
        <translation>Shift+F7; Ctrl+Shift+B</translation>
    </message>
    <message>
        <source>Larger text</source>
        <translation>放大文字</translation>
    </message>
    <message>
        <source>Smaller text</source>
        <translation>缩小文字</translation>
    </message>
    <message>
        <source>Normal text size</source>
        <translation>恢复默认字号</translation>
    </message>
    <message>
        <source>Switch between light and dark</source>
        <translation>切换浅色与深色</translation>
    </message>
    <message>
        <source>Menu</source>
        <translation>菜单</translation>
    </message>
    <message>
        <source>Manual</source>
        <translation>使用手册</translation>
    </message>
    <message>
        <source>Keyboard shortcuts</source>
        <translation>键盘快捷键</translation>
    </message>
    <message>
        <source>Check for updates</source>
        <translation>检查更新</translation>
    </message>
    <message>
        <source>Preferences…</source>
        <translation>偏好设置…</translation>
    </message>
    <message>
        <source>Quit</source>
        <translation>退出</translation>
    </message>
    <message>
        <source>Complete raw text…</source>
        <translation>续写纯文本…</translation>
    </message>
    <message>
        <source>Answer a batch…</source>
        <translation>批量回答…</translation>
    </message>
    <message>
        <source>Copy diagnostics</source>
        <translation>复制诊断信息</translation>
    </message>
    <message>
        <source>About Inglenook</source>
        <translation>关于 Inglenook</translation>
    </message>
</context>
<context>
    <name>Comparison</name>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Answers side by side</source>
        <translation>并排比较回答</translation>
    </message>
</context>
<context>
    <name>Composer</name>
    <message>
        <source>Attach files</source>
        <translation>添加附件</translation>
    </message>
    <message>
        <source>More ways to attach</source>
        <translation>更多添加方式</translation>
    </message>
    <message>
        <source>Message</source>
        <translation>消息</translation>
    </message>
    <message>
        <source>Ask anything</source>
        <translation>有问题，尽管问</translation>
    </message>
    <message>
        <source>Think</source>
        <translation>深度思考</translation>
    </message>
    <message>
        <source>Reason before answering: slower, but better at hard questions.</source>
        <translation>先思考再回答：速度较慢，但更擅长难题。</translation>
    </message>
    <message>
        <source>Context used</source>
        <translation>上下文用量</translation>
    </message>
    <message>
        <source>Send</source>
        <translation>发送</translation>
    </message>
    <message>
        <source>Send when the answer has ended</source>
        <translation>回答结束后发送</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>This chat is sent to {host}</source>
        <translation>此对话会发送到 {host}</translation>
    </message>
    <message>
        <source>{used:,} of {size:,} tokens of context are in use. When it fills, the model stops seeing the oldest messages.</source>
        <translation>上下文共 {size:,} 个 token，已使用 {used:,} 个。用满后，模型将看不到最早的消息。</translation>
    </message>
</context>
<context>
    <name>ComposerChips</name>
    <message>
        <source>Attach files</source>
        <translation>添加附件</translation>
    </message>
    <message>
        <source>All files (*)</source>
        <translation>所有文件 (*)</translation>
    </message>
    <message>
        <source>{count:,} tokens</source>
        <translation>{count:,} 个 token</translation>
    </message>
    <message>
        <source>Reading…</source>
        <translation>正在阅读…</translation>
    </message>
    <message>
        <source>“{name}” was removed.</source>
        <translation>已移除“{name}”。</translation>
    </message>
    <message>
        <source>Put it in the message</source>
        <translation>放入消息中</translation>
    </message>
    <message>
        <source>Attach a folder</source>
        <translation>添加文件夹</translation>
    </message>
    <message>
        <source>Detail of {name}</source>
        <translation>{name} 的精细度</translation>
    </message>
    <message>
        <source>Encoding of {name}</source>
        <translation>{name} 的编码</translation>
    </message>
    <message>
        <source>Show the list</source>
        <translation>查看清单</translation>
    </message>
    <message>
        <source>Choose the encoding…</source>
        <translation>选择编码…</translation>
    </message>
    <message>
        <source>{count:,} to go</source>
        <translation>还剩 {count:,} 个</translation>
    </message>
    <message>
        <source>Files that were removed: {count:,}</source>
        <translation>已移除 {count:,} 个文件</translation>
    </message>
    <message>
        <source>Another…</source>
        <translation>其他…</translation>
    </message>
    <message>
        <source>Encoding</source>
        <translation>编码</translation>
    </message>
    <message>
        <source>Attach</source>
        <translation>添加</translation>
    </message>
    <message>
        <source>Make it a project</source>
        <translation>转为项目</translation>
    </message>
</context>
<context>
    <name>ConfidencePage</name>
    <message>
        <source>Choose another to start a new version of the answer from there.</source>
        <translation>选择另一个词，即可从这里生成新版本的回答。</translation>
    </message>
    <message>
        <source>The deeper the tint, the less sure the model was. Under 10% is underlined.</source>
        <translation>底色越深，模型越没有把握。低于 10% 的带下划线。</translation>
    </message>
    <message>
        <source>(the end)</source>
        <translation>（结束）</translation>
    </message>
</context>
<context>
    <name>ConsentDialog</name>
    <message>
        <source>Start</source>
        <translation>开始</translation>
    </message>
    <message>
        <source>Connects to</source>
        <translation>连接到</translation>
    </message>
    <message>
        <source>Runs on this computer</source>
        <translation>在这台电脑上运行</translation>
    </message>
    <message>
        <source>You have a server of this name already</source>
        <translation>已有同名的服务器</translation>
    </message>
    <message>
        <source>A program that you start can do all that you can on this computer, and a server sees what is sent to its tools. Start only what you trust.</source>
        <translation>你启动的程序能在这台电脑上做你能做的一切，服务器也能看到发给其工具的内容。请只启动你信任的。</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Start these servers?</source>
        <translation>要启动这些服务器吗？</translation>
    </message>
</context>
<context>
    <name>ConvertDialog</name>
    <message>
        <source>Quantisation</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>Advanced</source>
        <translation>高级</translation>
    </message>
    <message>
        <source>Pure</source>
        <translation>纯量化</translation>
    </message>
    <message>
        <source>The same type for every tensor: smaller, and worse.</source>
        <translation>所有张量使用同一类型：更小，质量也更差。</translation>
    </message>
    <message>
        <source>Requantise</source>
        <translation>重新量化</translation>
    </message>
    <message>
        <source>Allow a file that is quantised already, at a further loss of quality.</source>
        <translation>允许处理已量化的文件，质量会进一步下降。</translation>
    </message>
    <message>
        <source>Keep split</source>
        <translation>保留分片</translation>
    </message>
    <message>
        <source>Write as many files as the model has.</source>
        <translation>输出的文件数与原模型相同。</translation>
    </message>
    <message>
        <source>Start</source>
        <translation>开始</translation>
    </message>
    <message>
        <source>The result is added to your models. The original stays as it is.</source>
        <translation>结果会加入你的模型列表，原文件保持不变。</translation>
    </message>
    <message>
        <source>Quantise {name}</source>
        <translation>量化 {name}</translation>
    </message>
    <message>
        <source>Convert {name}</source>
        <translation>转换 {name}</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
</context>
<context>
    <name>CopyButton</name>
    <message>
        <source>Copied</source>
        <translation>已复制</translation>
    </message>
</context>
<context>
    <name>Deletions</name>
    <message>
        <source>The message was deleted.</source>
        <translation>已删除这条消息。</translation>
    </message>
    <message>
        <source>The version was deleted.</source>
        <translation>已删除这个版本。</translation>
    </message>
</context>
<context>
    <name>DetailsView</name>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Chat</source>
        <translation>开始对话</translation>
    </message>
    <message>
        <source>GPU and memory…</source>
        <translation>GPU 与内存…</translation>
    </message>
    <message>
        <source>Timeout…</source>
        <translation>超时…</translation>
    </message>
    <message>
        <source>Quantise…</source>
        <translation>量化…</translation>
    </message>
    <message>
        <source>Show in folder</source>
        <translation>在文件夹中显示</translation>
    </message>
    <message>
        <source>Chat template</source>
        <translation>对话模板</translation>
    </message>
    <message>
        <source>This file has none, so a usual format is used.</source>
        <translation>此文件没有模板，将使用通用格式。</translation>
    </message>
    <message>
        <source>Save the template</source>
        <translation>保存模板</translation>
    </message>
    <message>
        <source>Use the model&apos;s own</source>
        <translation>恢复模型自带模板</translation>
    </message>
    <message>
        <source>Delete…</source>
        <translation>删除…</translation>
    </message>
    <message>
        <source>Remove from the list</source>
        <translation>从列表中移除</translation>
    </message>
    <message>
        <source>{count} tokens</source>
        <translation>{count} 个 token</translation>
    </message>
    <message>
        <source>{count} files</source>
        <translation>{count} 个文件</translation>
    </message>
    <message>
        <source>Architecture</source>
        <translation>架构</translation>
    </message>
    <message>
        <source>Parameters</source>
        <translation>参数量</translation>
    </message>
    <message>
        <source>Quantisation</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>Longest context</source>
        <translation>最大上下文</translation>
    </message>
    <message>
        <source>Licence</source>
        <translation>许可证</translation>
    </message>
    <message>
        <source>Disk use</source>
        <translation>磁盘占用</translation>
    </message>
    <message>
        <source>Pictures</source>
        <translation>图片</translation>
    </message>
    <message>
        <source>From</source>
        <translation>来源</translation>
    </message>
    <message>
        <source>File</source>
        <translation>文件</translation>
    </message>
    <message>
        <source>Server</source>
        <translation>服务器</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Not stated</source>
        <translation>未注明</translation>
    </message>
    <message>
        <source>Sees them, with {file}</source>
        <translation>能看图，使用 {file}</translation>
    </message>
    <message>
        <source>Can&apos;t see them without a projector (mmproj)</source>
        <translation>缺少视觉投影器（mmproj），不能看图</translation>
    </message>
    <message>
        <source>Can&apos;t see them</source>
        <translation>不能看图</translation>
    </message>
    <message>
        <source>Your chat template was removed.</source>
        <translation>已移除你的对话模板。</translation>
    </message>
    <message>
        <source>This frees {size}. Your chats are kept.</source>
        <translation>将释放 {size} 空间。你的对话会保留。</translation>
    </message>
    <message>
        <source>Delete {name}?</source>
        <translation>删除 {name}？</translation>
    </message>
    <message>
        <source>Delete</source>
        <translation>删除</translation>
    </message>
    <message>
        <source>“{name}” was removed.</source>
        <translation>已移除“{name}”。</translation>
    </message>
</context>
<context>
    <name>DevicesEditor</name>
    <message>
        <source>{free} free of {total}</source>
        <translation>可用 {free}，共 {total}</translation>
    </message>
    <message>
        <source>Simulated in software, and slower than the processor</source>
        <translation>由软件模拟，比处理器更慢</translation>
    </message>
    <message>
        <source>Measured to be slower than the processor</source>
        <translation>实测比处理器慢</translation>
    </message>
    <message>
        <source>Shares the computer&apos;s RAM</source>
        <translation>与电脑共用内存</translation>
    </message>
</context>
<context>
    <name>Diagnostics</name>
    <message>
        <source>The diagnostics are copied. They hold nothing from your chats.</source>
        <translation>诊断信息已复制，其中不含任何对话内容。</translation>
    </message>
    <message>
        <source>Collecting diagnostics…</source>
        <translation>正在收集诊断信息…</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
</context>
<context>
    <name>Discover</name>
    <message>
        <source>Looking at this computer…</source>
        <translation>正在检测这台电脑…</translation>
    </message>
    <message>
        <source>Any model on Hugging Face</source>
        <translation>Hugging Face 上的任意模型</translation>
    </message>
    <message>
        <source>Our selection, from small to large</source>
        <translation>精选模型，从小到大</translation>
    </message>
    <message>
        <source>For searching projects</source>
        <translation>用于搜索项目</translation>
    </message>
    <message>
        <source>{name} could not be downloaded, so here is another. {reason}</source>
        <translation>无法下载 {name}，已为你换了一个。{reason}</translation>
    </message>
    <message>
        <source>The next best for this computer</source>
        <translation>另一个适合这台电脑的模型</translation>
    </message>
    <message>
        <source>The best for this computer</source>
        <translation>最适合这台电脑</translation>
    </message>
    <message>
        <source>A small one, in case that is refused too</source>
        <translation>如果它也无法下载，可以试试这个小模型</translation>
    </message>
    <message>
        <source>A small one to chat with while you wait</source>
        <translation>等待期间，可以先和这个小模型聊</translation>
    </message>
</context>
<context>
    <name>Downloads</name>
    <message>
        <source>The download of {name} was cancelled.</source>
        <translation>已取消下载 {name}。</translation>
    </message>
</context>
<context>
    <name>Drag</name>
    <message>
        <source>{count:,} chats</source>
        <translation>{count:,} 个对话</translation>
    </message>
</context>
<context>
    <name>Editor</name>
    <message>
        <source>Reset {name}</source>
        <translation>重置{name}</translation>
    </message>
    <message>
        <source>Remove the rule {name}</source>
        <translation>移除规则“{name}”</translation>
    </message>
    <message>
        <source>This model&apos;s engine can&apos;t honour this setting.</source>
        <translation>此模型的引擎不支持这项设置。</translation>
    </message>
</context>
<context>
    <name>Edits</name>
    <message>
        <source>Your edit was discarded.</source>
        <translation>已放弃你的编辑。</translation>
    </message>
</context>
<context>
    <name>Exchanges</name>
    <message>
        <source>Answer</source>
        <translation>回答</translation>
    </message>
</context>
<context>
    <name>FileChips</name>
    <message>
        <source>{count:,} more</source>
        <translation>另外 {count:,} 个</translation>
    </message>
    <message>
        <source>about {count:,} tokens</source>
        <translation>约 {count:,} 个 token</translation>
    </message>
    <message>
        <source>Picture</source>
        <translation>图片</translation>
    </message>
    <message>
        <source>Attached files</source>
        <translation>附件</translation>
    </message>
    <message>
        <source>Remove all</source>
        <translation>全部移除</translation>
    </message>
    <message>
        <source>Remove</source>
        <translation>移除</translation>
    </message>
    <message>
        <source>Open</source>
        <translation>打开</translation>
    </message>
</context>
<context>
    <name>FilesCard</name>
    <message>
        <source>Drop files or folders here. They are only read, and never changed.</source>
        <translation>把文件或文件夹拖到这里。它们只会被读取，绝不会被修改。</translation>
    </message>
    <message>
        <source>Indexing</source>
        <translation>正在建立索引</translation>
    </message>
    <message>
        <source>Add a folder…</source>
        <translation>添加文件夹…</translation>
    </message>
    <message>
        <source>Add files…</source>
        <translation>添加文件…</translation>
    </message>
    <message>
        <source>Paused</source>
        <translation>已暂停</translation>
    </message>
    <message>
        <source>Up to date</source>
        <translation>已是最新</translation>
    </message>
    <message>
        <source>Looking for changes…</source>
        <translation>正在检查改动…</translation>
    </message>
    <message>
        <source>Files read: {count:,}</source>
        <translation>已读取的文件：{count:,}</translation>
    </message>
    <message>
        <source>Resume</source>
        <translation>继续</translation>
    </message>
    <message>
        <source>Pause</source>
        <translation>暂停</translation>
    </message>
    <message>
        <source>Not read: {count:,}</source>
        <translation>未能读取：{count:,}</translation>
    </message>
    <message>
        <source>Try again</source>
        <translation>重试</translation>
    </message>
    <message>
        <source>Take {name} out of the project</source>
        <translation>把 {name} 移出项目</translation>
    </message>
    <message>
        <source>Not found</source>
        <translation>未找到</translation>
    </message>
    <message>
        <source>Show all</source>
        <translation>显示全部</translation>
    </message>
    <message>
        <source>{name} was taken out of the project.</source>
        <translation>已把 {name} 移出项目。</translation>
    </message>
    <message>
        <source>Add a folder</source>
        <translation>添加文件夹</translation>
    </message>
    <message>
        <source>Add files</source>
        <translation>添加文件</translation>
    </message>
    <message>
        <source>Files that couldn&apos;t be read</source>
        <translation>无法读取的文件</translation>
    </message>
    <message>
        <source>And {count:,} more</source>
        <translation>还有 {count:,} 个</translation>
    </message>
</context>
<context>
    <name>Filing</name>
    <message>
        <source>“{title}” is in the trash.</source>
        <translation>“{title}”已移到回收站。</translation>
    </message>
    <message>
        <source>Delete for good?</source>
        <translation>永久删除？</translation>
    </message>
    <message>
        <source>Delete</source>
        <translation>删除</translation>
    </message>
    <message>
        <source>Restore</source>
        <translation>恢复</translation>
    </message>
    <message>
        <source>Delete for good…</source>
        <translation>永久删除…</translation>
    </message>
    <message>
        <source>Stop the answer</source>
        <translation>停止回答</translation>
    </message>
    <message>
        <source>Rename</source>
        <translation>重命名</translation>
    </message>
    <message>
        <source>Unpin</source>
        <translation>取消置顶</translation>
    </message>
    <message>
        <source>Pin</source>
        <translation>置顶</translation>
    </message>
    <message>
        <source>Move to folder</source>
        <translation>移到文件夹</translation>
    </message>
    <message>
        <source>“{title}” was moved.</source>
        <translation>已移动“{title}”。</translation>
    </message>
    <message>
        <source>New folder…</source>
        <translation>新建文件夹…</translation>
    </message>
    <message>
        <source>Name the folder</source>
        <translation>为文件夹命名</translation>
    </message>
    <message>
        <source>The folder “{name}” was renamed.</source>
        <translation>已重命名文件夹“{name}”。</translation>
    </message>
    <message>
        <source>The folder “{name}” was removed.</source>
        <translation>已删除文件夹“{name}”。</translation>
    </message>
    <message>
        <source>No folder</source>
        <translation>移出文件夹</translation>
    </message>
    <message>
        <source>“{title}” was renamed.</source>
        <translation>已重命名“{title}”。</translation>
    </message>
    <message>
        <source>{count:,} chats were moved.</source>
        <translation>已移动 {count:,} 个对话。</translation>
    </message>
    <message>
        <source>{count:,} chats are in the trash.</source>
        <translation>已将 {count:,} 个对话移到回收站。</translation>
    </message>
    <message>
        <source>Chats to delete for good: {count}. This can&apos;t be undone. Backups and damaged files that hold them go too.</source>
        <translation>将永久删除 {count} 个对话，此操作无法撤销。含有这些对话的备份和损坏文件也会一并删除。</translation>
    </message>
    <message>
        <source>Export…</source>
        <translation>导出…</translation>
    </message>
    <message>
        <source>Rename…</source>
        <translation>重命名…</translation>
    </message>
    <message>
        <source>Remove the folder, keep its chats</source>
        <translation>删除文件夹，保留其中的对话</translation>
    </message>
</context>
<context>
    <name>FindBar</name>
    <message>
        <source>Find in this chat</source>
        <translation>在此对话中查找</translation>
    </message>
    <message>
        <source>Previous match</source>
        <translation>上一个匹配项</translation>
    </message>
    <message>
        <source>Next match</source>
        <translation>下一个匹配项</translation>
    </message>
    <message>
        <source>Close find</source>
        <translation>关闭查找</translation>
    </message>
    <message>
        <source>No matches</source>
        <translation>无匹配项</translation>
    </message>
</context>
<context>
    <name>Fold</name>
    <message>
        <source>Reset {name}</source>
        <translation>重置{name}</translation>
    </message>
    <message>
        <source>Settings in force: {count}</source>
        <translation>{count} 项设置生效中</translation>
    </message>
</context>
<context>
    <name>FoldersDialog</name>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Model folders</source>
        <translation>模型文件夹</translation>
    </message>
</context>
<context>
    <name>FoldersPage</name>
    <message>
        <source>Open</source>
        <translation>打开</translation>
    </message>
    <message>
        <source>Open the folder of chats and settings</source>
        <translation>打开对话和设置所在的文件夹</translation>
    </message>
    <message>
        <source>Chats and settings are kept in</source>
        <translation>对话和设置的位置</translation>
    </message>
    <message>
        <source>The models are being moved. The Models page shows the progress.</source>
        <translation>正在移动模型，可在“模型”页面查看进度。</translation>
    </message>
</context>
<context>
    <name>Footer</name>
    <message>
        <source>Previous version</source>
        <translation>上一个版本</translation>
    </message>
    <message>
        <source>Next version</source>
        <translation>下一个版本</translation>
    </message>
    <message>
        <source>Copy</source>
        <translation>复制</translation>
    </message>
    <message>
        <source>Edit</source>
        <translation>编辑</translation>
    </message>
    <message>
        <source>Answer again</source>
        <translation>重新回答</translation>
    </message>
    <message>
        <source>More</source>
        <translation>更多</translation>
    </message>
    <message>
        <source>Get an answer</source>
        <translation>生成回答</translation>
    </message>
    <message>
        <source>Continue</source>
        <translation>继续</translation>
    </message>
    <message>
        <source>Side by side</source>
        <translation>对照查看</translation>
    </message>
    <message>
        <source>Pinned in context</source>
        <translation>已固定在上下文中</translation>
    </message>
    <message>
        <source>Left out of context</source>
        <translation>未放入上下文</translation>
    </message>
    <message>
        <source>The model always sees this message. Press to unpin it.</source>
        <translation>模型始终能看到这条消息。点击可取消固定。</translation>
    </message>
    <message>
        <source>The model doesn&apos;t see this message. Press to put it back.</source>
        <translation>模型看不到这条消息。点击可放回上下文。</translation>
    </message>
    <message>
        <source>Edited</source>
        <translation>已编辑</translation>
    </message>
    <message>
        <source>Still being written</source>
        <translation>仍在生成</translation>
    </message>
    <message>
        <source>{rate:.1f} tokens/s</source>
        <translation>{rate:.1f} token/秒</translation>
    </message>
    <message>
        <source>{s} s to first token</source>
        <translation>首字用时 {s} 秒</translation>
    </message>
    <message>
        <source>Read {prompt_tokens:,} tokens ({cached_tokens:,} from the cache) and wrote {output_tokens:,}.</source>
        <translation>读取了 {prompt_tokens:,} 个 token（其中 {cached_tokens:,} 个来自缓存），生成了 {output_tokens:,} 个。</translation>
    </message>
</context>
<context>
    <name>Gauges</name>
    <message>
        <source>RAM</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>{size} needed, {free} free</source>
        <translation>需要 {size}，可用 {free}</translation>
    </message>
</context>
<context>
    <name>GeneralPage</name>
    <message>
        <source>Follow the system</source>
        <translation>跟随系统</translation>
    </message>
    <message>
        <source>Light</source>
        <translation>浅色</translation>
    </message>
    <message>
        <source>Dark</source>
        <translation>深色</translation>
    </message>
    <message>
        <source>Closing the window leaves Inglenook there, ready for a quick question.</source>
        <translation>关闭窗口后 Inglenook 留在托盘中，随时可以快速提问。</translation>
    </message>
    <message>
        <source>To ask from anywhere, have a shortcut of your desktop run: {command}</source>
        <translation>想随时提问，可在系统中设置一个快捷键来运行：{command}</translation>
    </message>
    <message>
        <source>Asks {page} for the latest version. Nothing is installed without you.</source>
        <translation>向 {page} 查询最新版本。未经你同意不会安装任何东西。</translation>
    </message>
    <message>
        <source>Theme</source>
        <translation>主题</translation>
    </message>
    <message>
        <source>Text size</source>
        <translation>字号</translation>
    </message>
    <message>
        <source>Language</source>
        <translation>语言</translation>
    </message>
    <message>
        <source>Send with</source>
        <translation>发送键</translation>
    </message>
    <message>
        <source>Shift+Enter always breaks the line.</source>
        <translation>Shift+回车始终用于换行。</translation>
    </message>
    <message>
        <source>Stay in the tray</source>
        <translation>常驻托盘</translation>
    </message>
    <message>
        <source>This desktop has no tray.</source>
        <translation>当前桌面没有托盘。</translation>
    </message>
    <message>
        <source>Check for updates daily</source>
        <translation>每天检查更新</translation>
    </message>
    <message>
        <source>This copy has no releases page.</source>
        <translation>此副本没有发布页面。</translation>
    </message>
</context>
<context>
    <name>Greeting</name>
    <message>
        <source>Greeting</source>
        <translation>开场白</translation>
    </message>
</context>
<context>
    <name>HubSearch</name>
    <message>
        <source>Search Hugging Face</source>
        <translation>搜索 Hugging Face</translation>
    </message>
    <message>
        <source>Search, or paste a model&apos;s name or address</source>
        <translation>搜索，或粘贴模型名称、网址</translation>
    </message>
    <message>
        <source>Search</source>
        <translation>搜索</translation>
    </message>
    <message>
        <source>Searching…</source>
        <translation>正在搜索…</translation>
    </message>
    <message>
        <source>No GGUF model has that name. Try fewer words.</source>
        <translation>没有找到这个名称的 GGUF 模型。请减少关键词再试。</translation>
    </message>
    <message>
        <source>Models found: {count}</source>
        <translation>找到 {count} 个模型</translation>
    </message>
    <message>
        <source>{count} downloads</source>
        <translation>{count} 次下载</translation>
    </message>
    <message>
        <source>Needs an account</source>
        <translation>需要账号</translation>
    </message>
    <message>
        <source>View</source>
        <translation>查看</translation>
    </message>
    <message>
        <source>View {name}</source>
        <translation>查看 {name}</translation>
    </message>
    <message>
        <source>Using the mirror {mirror}. Your access token is never sent to it.</source>
        <translation>正在使用镜像站 {mirror}。你的访问令牌绝不会发送给它。</translation>
    </message>
    <message>
        <source>Stop using the mirror</source>
        <translation>停用镜像站</translation>
    </message>
</context>
<context>
    <name>Inspector</name>
    <message>
        <source>Views</source>
        <translation>视图</translation>
    </message>
    <message>
        <source>Confidence</source>
        <translation>置信度</translation>
    </message>
    <message>
        <source>Prompt</source>
        <translation>提示词</translation>
    </message>
    <message>
        <source>Score</source>
        <translation>评分</translation>
    </message>
    <message>
        <source>Inside this answer</source>
        <translation>用词概率与提示词</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>No probabilities were saved with this answer. Only GGUF models give them.</source>
        <translation>这条回答没有保存概率。只有 GGUF 模型会提供概率。</translation>
    </message>
    <message>
        <source>This isn&apos;t possible for this answer, or with its model&apos;s engine.</source>
        <translation>这条回答或其模型的引擎不支持此功能。</translation>
    </message>
    <message>
        <source>This needs the model that wrote the answer, which isn&apos;t on this computer.</source>
        <translation>此功能需要写出这条回答的模型，但它不在这台电脑上。</translation>
    </message>
</context>
<context>
    <name>Installed</name>
    <message>
        <source>Open a file…</source>
        <translation>打开文件…</translation>
    </message>
    <message>
        <source>Folders…</source>
        <translation>文件夹…</translation>
    </message>
    <message>
        <source>Servers…</source>
        <translation>服务器…</translation>
    </message>
    <message>
        <source>Convert…</source>
        <translation>转换…</translation>
    </message>
    <message>
        <source>Filter the models</source>
        <translation>筛选模型</translation>
    </message>
    <message>
        <source>Filter by name or app</source>
        <translation>按名称或应用筛选</translation>
    </message>
    <message>
        <source>No model matches.</source>
        <translation>没有匹配的模型。</translation>
    </message>
    <message>
        <source>None yet. Models from LM Studio, Ollama, Jan, GPT4All, llama.cpp and the Hugging Face cache appear here by themselves. You can also drop a .gguf file on this window.</source>
        <translation>还没有模型。LM Studio、Ollama、Jan、GPT4All、llama.cpp 和 Hugging Face 缓存中的模型会自动出现在这里。也可以把 .gguf 文件拖到此窗口。</translation>
    </message>
    <message>
        <source>Choose the folder with config.json and the safetensors</source>
        <translation>选择含有 config.json 和 safetensors 的文件夹</translation>
    </message>
</context>
<context>
    <name>LayersEditor</name>
    <message>
        <source>Automatic GPU layers</source>
        <translation>自动选择 GPU 层数</translation>
    </message>
</context>
<context>
    <name>LoadDialog</name>
    <message>
        <source>Measuring…</source>
        <translation>正在估算…</translation>
    </message>
    <message>
        <source>No GPU was found, so the processor does all the work, and there is nothing to set here. Another computer can lend its GPU under Workers.</source>
        <translation>未找到 GPU，全部计算由处理器完成，这里无需设置。可在“工作节点”中借用另一台电脑的 GPU。</translation>
    </message>
    <message>
        <source>Kinds of setting</source>
        <translation>设置类别</translation>
    </message>
    <message>
        <source>Apply</source>
        <translation>应用</translation>
    </message>
    <message>
        <source>GPU and memory: {name}</source>
        <translation>GPU 与内存：{name}</translation>
    </message>
    <message>
        <source>Reset all</source>
        <translation>全部重置</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>More than {count} GPU layers failed last time with these settings.</source>
        <translation>上次使用这些设置时，GPU 层数超过 {count} 就失败了。</translation>
    </message>
    <message>
        <source>Try the GPU again</source>
        <translation>重新尝试 GPU</translation>
    </message>
    <message>
        <source>Your changes were discarded.</source>
        <translation>已放弃你的更改。</translation>
    </message>
    <message>
        <source>Use the usual devices</source>
        <translation>使用默认设备</translation>
    </message>
    <message>
        <source>A context of {count:,} tokens</source>
        <translation>上下文 {count:,} 个 token</translation>
    </message>
    <message>
        <source>{count} of {total} layers on the GPU</source>
        <translation>{count}/{total} 层在 GPU 上</translation>
    </message>
    <message>
        <source>All on the processor</source>
        <translation>全部由处理器运行</translation>
    </message>
    <message>
        <source>Experts of {count} layers in RAM</source>
        <translation>{count} 层的专家留在内存中</translation>
    </message>
    <message>
        <source>Up to {size} of the RAM is for going back in a chat</source>
        <translation>其中最多 {size} 内存用于在对话中回退</translation>
    </message>
    <message>
        <source>This is more than is free</source>
        <translation>超出了可用空间</translation>
    </message>
    <message>
        <source>Loaded now</source>
        <translation>当前已加载</translation>
    </message>
</context>
<context>
    <name>LongTexts</name>
    <message>
        <source>At {count:,} tokens, this is more than the model can read at once. It can go part by part, search it, or use a larger context.</source>
        <translation>内容有 {count:,} 个 token，模型无法一次读完。可以逐段处理、从中检索，或改用更大的上下文。</translation>
    </message>
    <message>
        <source>Other ways…</source>
        <translation>其他办法…</translation>
    </message>
    <message>
        <source>These files take about {count:,} tokens, and the context holds {size:,}.</source>
        <translation>这些文件约占 {count:,} 个 token，而上下文只能容纳 {size:,} 个。</translation>
    </message>
    <message>
        <source>The text nearly filled the context, so its answer had no room.</source>
        <translation>这段文字几乎占满了上下文，没有给回答留下空间。</translation>
    </message>
</context>
<context>
    <name>Manual</name>
    <message>
        <source>Search the manual</source>
        <translation>搜索手册</translation>
    </message>
    <message>
        <source>Pages</source>
        <translation>页面</translation>
    </message>
    <message>
        <source>Manual</source>
        <translation>使用手册</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Nothing found</source>
        <translation>没有找到结果</translation>
    </message>
</context>
<context>
    <name>MeaningRow</name>
    <message>
        <source>Search by meaning</source>
        <translation>按语义搜索</translation>
    </message>
    <message>
        <source>Progress</source>
        <translation>进度</translation>
    </message>
    <message>
        <source>Off</source>
        <translation>关</translation>
    </message>
    <message>
        <source>Download ({size:,} MB)</source>
        <translation>下载（{size:,} MB）</translation>
    </message>
    <message>
        <source>Turn on</source>
        <translation>开启</translation>
    </message>
    <message>
        <source>Also finds passages that use other words, or another language.</source>
        <translation>也能找到措辞不同或用其他语言写的段落。</translation>
    </message>
</context>
<context>
    <name>MenuBar</name>
    <message>
        <source>Edit</source>
        <translation>编辑</translation>
    </message>
    <message>
        <source>Cut</source>
        <translation>剪切</translation>
    </message>
    <message>
        <source>Copy</source>
        <translation>复制</translation>
    </message>
    <message>
        <source>Paste</source>
        <translation>粘贴</translation>
    </message>
    <message>
        <source>Select All</source>
        <translation>全选</translation>
    </message>
    <message>
        <source>Window</source>
        <translation>窗口</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Minimise</source>
        <translation>最小化</translation>
    </message>
    <message>
        <source>Zoom</source>
        <translation>缩放</translation>
    </message>
</context>
<context>
    <name>MessageCommands</name>
    <message>
        <source>Continue the answer</source>
        <translation>继续回答</translation>
    </message>
    <message>
        <source>Edit the message</source>
        <translation>编辑消息</translation>
    </message>
    <message>
        <source>Rewrite the selection…</source>
        <translation>改写所选文字…</translation>
    </message>
    <message>
        <source>Copy the message</source>
        <translation>复制消息</translation>
    </message>
    <message>
        <source>Copy as Markdown</source>
        <translation>复制为 Markdown</translation>
    </message>
    <message>
        <source>Previous version</source>
        <translation>上一个版本</translation>
    </message>
    <message>
        <source>Next version</source>
        <translation>下一个版本</translation>
    </message>
    <message>
        <source>Compare the versions…</source>
        <translation>比较各个版本…</translation>
    </message>
    <message>
        <source>Answer again with…</source>
        <translation>换个模型回答…</translation>
    </message>
    <message>
        <source>Several answers at once…</source>
        <translation>同时生成多个回答…</translation>
    </message>
    <message>
        <source>Write the start myself…</source>
        <translation>我来写开头…</translation>
    </message>
    <message>
        <source>Pin in the context</source>
        <translation>固定在上下文中</translation>
    </message>
    <message>
        <source>Leave out of the context</source>
        <translation>不放入上下文</translation>
    </message>
    <message>
        <source>Fork into a new chat</source>
        <translation>从这里另开对话</translation>
    </message>
    <message>
        <source>Delete the message</source>
        <translation>删除消息</translation>
    </message>
    <message>
        <source>Answer now</source>
        <translation>立即回答</translation>
    </message>
</context>
<context>
    <name>MessageEditor</name>
    <message>
        <source>Edit the message</source>
        <translation>编辑消息</translation>
    </message>
    <message>
        <source>Attach files</source>
        <translation>添加附件</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>保存</translation>
    </message>
    <message>
        <source>Keeps the messages that follow.</source>
        <translation>保留后面的消息。</translation>
    </message>
    <message>
        <source>Send</source>
        <translation>发送</translation>
    </message>
    <message>
        <source>Gets a new answer, and goes on from there.</source>
        <translation>重新回答，并从这里接着聊。</translation>
    </message>
    <message>
        <source>Save and continue</source>
        <translation>保存并续写</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>All files (*)</source>
        <translation>所有文件 (*)</translation>
    </message>
    <message>
        <source>Reading…</source>
        <translation>正在阅读…</translation>
    </message>
</context>
<context>
    <name>MessageQueue</name>
    <message>
        <source>A queued message was removed.</source>
        <translation>已移除一条排队中的消息。</translation>
    </message>
</context>
<context>
    <name>MessageView</name>
    <message>
        <source>Try again</source>
        <translation>重试</translation>
    </message>
    <message>
        <source>The messages above no longer fit in the model&apos;s context.</source>
        <translation>以上消息已超出模型的上下文范围。</translation>
    </message>
</context>
<context>
    <name>ModelChoice</name>
    <message>
        <source>Ask several models</source>
        <translation>同时问多个模型</translation>
    </message>
    <message>
        <source>Choose 2 to {most}. Their answers stand side by side, and you go on with one. Models that don&apos;t fit in memory together take turns.</source>
        <translation>请选择 2 到 {most} 个。它们的回答会并排显示，你可以挑一个继续。内存同时放不下的模型会轮流回答。</translation>
    </message>
    <message>
        <source>{name} (the chat is sent to {host})</source>
        <translation>{name}（对话会发送到 {host}）</translation>
    </message>
    <message>
        <source>Use these</source>
        <translation>使用这些模型</translation>
    </message>
</context>
<context>
    <name>ModelFolders</name>
    <message>
        <source>Move…</source>
        <translation>移动…</translation>
    </message>
    <message>
        <source>Add a folder…</source>
        <translation>添加文件夹…</translation>
    </message>
    <message>
        <source>Their models are used where they are, and never changed or deleted.</source>
        <translation>其中的模型会原地使用，绝不会被修改或删除。</translation>
    </message>
    <message>
        <source>Downloads are kept in</source>
        <translation>下载位置</translation>
    </message>
    <message>
        <source>Also look in</source>
        <translation>其他模型文件夹</translation>
    </message>
    <message>
        <source>Stop looking in {folder}</source>
        <translation>不再查找 {folder}</translation>
    </message>
    <message>
        <source>Choose a folder with models</source>
        <translation>选择存有模型的文件夹</translation>
    </message>
    <message>
        <source>“{name}” was removed.</source>
        <translation>已移除“{name}”。</translation>
    </message>
    <message>
        <source>Choose where to keep the models</source>
        <translation>选择模型的存放位置</translation>
    </message>
    <message>
        <source>The model folder</source>
        <translation>模型文件夹</translation>
    </message>
</context>
<context>
    <name>ModelList</name>
    <message>
        <source>Models on this computer</source>
        <translation>本机模型</translation>
    </message>
    <message>
        <source>Details</source>
        <translation>详情</translation>
    </message>
    <message>
        <source>Chat</source>
        <translation>开始对话</translation>
    </message>
    <message>
        <source>Eject</source>
        <translation>释放内存</translation>
    </message>
    <message>
        <source>{size} of RAM</source>
        <translation>内存 {size}</translation>
    </message>
    <message>
        <source>{size} of VRAM</source>
        <translation>显存 {size}</translation>
    </message>
    <message>
        <source>In memory</source>
        <translation>已加载</translation>
    </message>
    <message>
        <source>Drive unplugged</source>
        <translation>磁盘未连接</translation>
    </message>
    <message>
        <source>On a server</source>
        <translation>远程服务器</translation>
    </message>
    <message>
        <source>For embeddings only</source>
        <translation>仅用于嵌入</translation>
    </message>
    <message>
        <source>Not supported</source>
        <translation>暂不支持</translation>
    </message>
    <message>
        <source>Chat with {name}</source>
        <translation>与 {name} 对话</translation>
    </message>
    <message>
        <source>Details of {name}</source>
        <translation>{name} 的详情</translation>
    </message>
    <message>
        <source>Eject {name}</source>
        <translation>从内存中释放 {name}</translation>
    </message>
</context>
<context>
    <name>ModelNews</name>
    <message>
        <source>Try the GPU again</source>
        <translation>重新尝试 GPU</translation>
    </message>
    <message>
        <source>Try the worker again</source>
        <translation>重新连接工作节点</translation>
    </message>
    <message>
        <source>Check for updates</source>
        <translation>检查更新</translation>
    </message>
    <message>
        <source>Try again</source>
        <translation>重试</translation>
    </message>
    <message>
        <source>Load anyway</source>
        <translation>仍然加载</translation>
    </message>
    <message>
        <source>GPU and memory…</source>
        <translation>GPU 与内存…</translation>
    </message>
    <message>
        <source>{name} is ready.</source>
        <translation>{name} 已就绪。</translation>
    </message>
    <message>
        <source>Chat with it</source>
        <translation>开始对话</translation>
    </message>
    <message>
        <source>Show</source>
        <translation>查看</translation>
    </message>
</context>
<context>
    <name>ModelPicker</name>
    <message>
        <source>Choose a model</source>
        <translation>选择模型</translation>
    </message>
    <message>
        <source>Model: {name}</source>
        <translation>模型：{name}</translation>
    </message>
    <message>
        <source>Loading… {share:.0%}</source>
        <translation>正在加载… {share:.0%}</translation>
    </message>
    <message>
        <source>Not loaded</source>
        <translation>未加载</translation>
    </message>
    <message>
        <source>{count} of {total} layers on the GPU</source>
        <translation>{count}/{total} 层在 GPU 上</translation>
    </message>
    <message>
        <source>Serving: {active} active, {waiting} waiting</source>
        <translation>服务中：{active} 个处理中，{waiting} 个等待</translation>
    </message>
    <message>
        <source>Get more models…</source>
        <translation>获取更多模型…</translation>
    </message>
    <message>
        <source>All models…</source>
        <translation>全部模型…</translation>
    </message>
    <message>
        <source>Open a model file…</source>
        <translation>打开模型文件…</translation>
    </message>
    <message>
        <source>GPU and memory…</source>
        <translation>GPU 与内存…</translation>
    </message>
    <message>
        <source>Eject {name}</source>
        <translation>从内存中释放 {name}</translation>
    </message>
</context>
<context>
    <name>ModelsPage</name>
    <message>
        <source>On this computer</source>
        <translation>本机模型</translation>
    </message>
    <message>
        <source>Get models</source>
        <translation>获取模型</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Larger models know more; smaller ones answer sooner.</source>
        <translation>模型越大，知识越多；模型越小，回答越快。</translation>
    </message>
    <message>
        <source>Welcome to Inglenook</source>
        <translation>欢迎使用 Inglenook</translation>
    </message>
    <message>
        <source>These models are on this computer already. Choose one, or get another.</source>
        <translation>这台电脑上已有这些模型。选一个，或获取其他模型。</translation>
    </message>
    <message>
        <source>A private AI on your own computer. Download a model once; after that, you need no connection and nothing you say leaves this machine.</source>
        <translation>运行在你自己电脑上的私人 AI。只需下载一次模型，之后无需联网，你说的话也不会离开这台电脑。</translation>
    </message>
</context>
<context>
    <name>MoreMenu</name>
    <message>
        <source>Copy as Markdown</source>
        <translation>复制为 Markdown</translation>
    </message>
    <message>
        <source>Save as a file…</source>
        <translation>保存为文件…</translation>
    </message>
    <message>
        <source>Fork into a new chat</source>
        <translation>从这里另开对话</translation>
    </message>
    <message>
        <source>Pin in the context</source>
        <translation>固定在上下文中</translation>
    </message>
    <message>
        <source>Leave out of the context</source>
        <translation>不放入上下文</translation>
    </message>
    <message>
        <source>Delete this version</source>
        <translation>删除这个版本</translation>
    </message>
    <message>
        <source>Delete</source>
        <translation>删除</translation>
    </message>
    <message>
        <source>Continue</source>
        <translation>继续</translation>
    </message>
    <message>
        <source>Answer again with</source>
        <translation>换个模型回答</translation>
    </message>
    <message>
        <source>Several answers at once</source>
        <translation>同时生成多个回答</translation>
    </message>
    <message>
        <source>Ask several models…</source>
        <translation>同时问多个模型…</translation>
    </message>
    <message>
        <source>Write the start myself…</source>
        <translation>我来写开头…</translation>
    </message>
    <message>
        <source>Compare the versions…</source>
        <translation>比较各个版本…</translation>
    </message>
    <message>
        <source>Look inside…</source>
        <translation>查看用词概率…</translation>
    </message>
    <message>
        <source>The start of the answer</source>
        <translation>回答的开头</translation>
    </message>
    <message>
        <source>Let the model go on</source>
        <translation>让模型接着写</translation>
    </message>
</context>
<context>
    <name>NewChatsPage</name>
    <message>
        <source>Standing instructions</source>
        <translation>常用指令</translation>
    </message>
    <message>
        <source>Answer briefly. I live in Lyon, and use metric units.</source>
        <translation>回答请简洁。我住在成都，请用简体中文。</translation>
    </message>
    <message>
        <source>Your name</source>
        <translation>你的名字</translation>
    </message>
    <message>
        <source>User</source>
        <translation>用户</translation>
    </message>
    <message>
        <source>A model that isn&apos;t here now</source>
        <translation>目前不在本机的模型</translation>
    </message>
    <message>
        <source>Every new chat&apos;s system prompt begins with these.</source>
        <translation>每个新对话的系统提示词都以这段话开头。</translation>
    </message>
    <message>
        <source>Default model</source>
        <translation>默认模型</translation>
    </message>
    <message>
        <source>The last one used</source>
        <translation>上次使用的模型</translation>
    </message>
    <message>
        <source>Default preset</source>
        <translation>默认预设</translation>
    </message>
    <message>
        <source>No preset</source>
        <translation>不使用预设</translation>
    </message>
    <message>
        <source>For {{user}} in presets and character cards.</source>
        <translation>用于替换预设和角色卡中的 {{user}}。</translation>
    </message>
    <message>
        <source>Let the model write titles</source>
        <translation>让模型为对话起标题</translation>
    </message>
    <message>
        <source>After a chat&apos;s first answer, while the model is idle.</source>
        <translation>在第一次回答之后、模型空闲时进行。</translation>
    </message>
    <message>
        <source>Stop answers that repeat themselves</source>
        <translation>回答不断重复时自动停止</translation>
    </message>
    <message>
        <source>You can always continue one.</source>
        <translation>停止后随时可以继续。</translation>
    </message>
</context>
<context>
    <name>OpenChat</name>
    <message>
        <source>Another version of the chat became the current one.</source>
        <translation>已将对话的另一个版本设为当前版本。</translation>
    </message>
</context>
<context>
    <name>PairingForm</name>
    <message>
        <source>The worker&apos;s address</source>
        <translation>工作节点的地址</translation>
    </message>
    <message>
        <source>Pairing code</source>
        <translation>配对码</translation>
    </message>
    <message>
        <source>Pair</source>
        <translation>配对</translation>
    </message>
    <message>
        <source>Give its address, and the code that it shows when it starts.</source>
        <translation>请输入它的地址，以及它启动时显示的配对码。</translation>
    </message>
    <message>
        <source>Pair with a worker</source>
        <translation>与工作节点配对</translation>
    </message>
    <message>
        <source>Give an address such as 192.168.1.20:50052.</source>
        <translation>请输入形如 192.168.1.20:50052 的地址。</translation>
    </message>
    <message>
        <source>Pairing…</source>
        <translation>正在配对…</translation>
    </message>
    <message>
        <source>Paired with {address}.</source>
        <translation>已与 {address} 配对。</translation>
    </message>
</context>
<context>
    <name>Palette</name>
    <message>
        <source>Command palette</source>
        <translation>命令面板</translation>
    </message>
    <message>
        <source>Results</source>
        <translation>结果文件</translation>
    </message>
    <message>
        <source>Nothing found</source>
        <translation>没有找到结果</translation>
    </message>
    <message>
        <source>Find a command, a chat, a model or a preset</source>
        <translation>查找命令、对话、模型或预设</translation>
    </message>
    <message>
        <source>Find a preset</source>
        <translation>查找预设</translation>
    </message>
    <message>
        <source>Find a model</source>
        <translation>查找模型</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
    <message>
        <source>Preset</source>
        <translation>预设</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Saved chat</source>
        <translation>历史对话</translation>
    </message>
</context>
<context>
    <name>Panels</name>
    <message>
        <source>Width of the chat list</source>
        <translation>对话列表的宽度</translation>
    </message>
    <message>
        <source>Width of the settings</source>
        <translation>设置面板的宽度</translation>
    </message>
</context>
<context>
    <name>PartsDialog</name>
    <message>
        <source>Source</source>
        <translation>原文</translation>
    </message>
    <message>
        <source>Result</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>Previous part</source>
        <translation>上一段</translation>
    </message>
    <message>
        <source>Next part</source>
        <translation>下一段</translation>
    </message>
    <message>
        <source>Progress</source>
        <translation>进度</translation>
    </message>
    <message>
        <source>Part by part</source>
        <translation>逐段处理</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Part {number:,} of {count:,}</source>
        <translation>第 {number:,} 段，共 {count:,} 段</translation>
    </message>
    <message>
        <source>{share:.0%} done</source>
        <translation>已完成 {share:.0%}</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>Redo this part</source>
        <translation>重做这一段</translation>
    </message>
</context>
<context>
    <name>PictureView</name>
    <message>
        <source>Picture: {name}</source>
        <translation>图片：{name}</translation>
    </message>
    <message>
        <source>Picture</source>
        <translation>图片</translation>
    </message>
    <message>
        <source>{name} (missing or unreadable)</source>
        <translation>{name}（已丢失或无法读取）</translation>
    </message>
</context>
<context>
    <name>PictureViewer</name>
    <message>
        <source>Picture</source>
        <translation>图片</translation>
    </message>
    <message>
        <source>Actual size</source>
        <translation>实际大小</translation>
    </message>
    <message>
        <source>Copy</source>
        <translation>复制</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
</context>
<context>
    <name>PlainText</name>
    <message>
        <source>Show all</source>
        <translation>显示全部</translation>
    </message>
</context>
<context>
    <name>PreferencesDialog</name>
    <message>
        <source>General</source>
        <translation>通用</translation>
    </message>
    <message>
        <source>New chats</source>
        <translation>新对话</translation>
    </message>
    <message>
        <source>Presets</source>
        <translation>预设</translation>
    </message>
    <message>
        <source>Tools</source>
        <translation>工具</translation>
    </message>
    <message>
        <source>Folders</source>
        <translation>文件夹</translation>
    </message>
    <message>
        <source>Kinds of preference</source>
        <translation>偏好设置类别</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Preferences</source>
        <translation>偏好设置</translation>
    </message>
</context>
<context>
    <name>PresetButton</name>
    <message>
        <source>{name} (changed)</source>
        <translation>{name}（已修改）</translation>
    </message>
    <message>
        <source>No preset</source>
        <translation>不使用预设</translation>
    </message>
    <message>
        <source>Preset: {name}</source>
        <translation>预设：{name}</translation>
    </message>
    <message>
        <source>Find among all {count:,}…</source>
        <translation>在全部 {count:,} 个中查找…</translation>
    </message>
    <message>
        <source>Update “{name}” with these settings</source>
        <translation>用当前设置更新“{name}”</translation>
    </message>
    <message>
        <source>Rename or edit “{name}”…</source>
        <translation>重命名或编辑“{name}”…</translation>
    </message>
    <message>
        <source>Delete the preset “{name}”</source>
        <translation>删除预设“{name}”</translation>
    </message>
    <message>
        <source>Save these settings as a preset…</source>
        <translation>将当前设置存为预设…</translation>
    </message>
    <message>
        <source>Manage, import and export…</source>
        <translation>管理、导入和导出…</translation>
    </message>
</context>
<context>
    <name>PresetForm</name>
    <message>
        <source>Name</source>
        <translation>名称</translation>
    </message>
    <message>
        <source>Speaker&apos;s name</source>
        <translation>角色名</translation>
    </message>
    <message>
        <source>Shown above the answers</source>
        <translation>显示在回答上方</translation>
    </message>
    <message>
        <source>System prompt</source>
        <translation>系统提示词</translation>
    </message>
    <message>
        <source>Greeting</source>
        <translation>开场白</translation>
    </message>
    <message>
        <source>A first message, with which a new chat opens</source>
        <translation>新对话开始时显示的第一条消息</translation>
    </message>
    <message>
        <source>{{char}} stands for the speaker&apos;s name, and {{user}} for yours.</source>
        <translation>{{char}} 代表角色名，{{user}} 代表你的名字。</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>保存</translation>
    </message>
    <message>
        <source>Edit the preset</source>
        <translation>编辑预设</translation>
    </message>
    <message>
        <source>New preset</source>
        <translation>新建预设</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Whichever is chosen</source>
        <translation>使用当前模型</translation>
    </message>
    <message>
        <source>It also sets: {settings}</source>
        <translation>还包含这些设置：{settings}</translation>
    </message>
    <message>
        <source>Give the preset a name.</source>
        <translation>请为预设起个名字。</translation>
    </message>
    <message>
        <source>Another preset has this name.</source>
        <translation>已有同名的预设。</translation>
    </message>
</context>
<context>
    <name>Presets</name>
    <message>
        <source>The preset “{name}” was replaced.</source>
        <translation>已覆盖预设“{name}”。</translation>
    </message>
    <message>
        <source>The preset “{name}” was renamed.</source>
        <translation>已重命名预设“{name}”。</translation>
    </message>
    <message>
        <source>The preset “{name}” was deleted.</source>
        <translation>已删除预设“{name}”。</translation>
    </message>
    <message>
        <source>{count:,} presets were deleted.</source>
        <translation>已删除 {count:,} 个预设。</translation>
    </message>
</context>
<context>
    <name>PresetsPage</name>
    <message>
        <source>Find a preset</source>
        <translation>查找预设</translation>
    </message>
    <message>
        <source>Presets</source>
        <translation>预设</translation>
    </message>
    <message>
        <source>Edit…</source>
        <translation>编辑…</translation>
    </message>
    <message>
        <source>Delete</source>
        <translation>删除</translation>
    </message>
    <message>
        <source>New…</source>
        <translation>新建…</translation>
    </message>
    <message>
        <source>Import…</source>
        <translation>导入…</translation>
    </message>
    <message>
        <source>Imports Inglenook&apos;s and LM Studio&apos;s presets, and character cards (PNG or JSON).</source>
        <translation>可导入 Inglenook 和 LM Studio 的预设，以及角色卡（PNG 或 JSON）。</translation>
    </message>
    <message>
        <source>Built in</source>
        <translation>内置</translation>
    </message>
    <message>
        <source>Export…</source>
        <translation>导出…</translation>
    </message>
    <message>
        <source>Export all…</source>
        <translation>全部导出…</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
    <message>
        <source>Presets and character cards (*.json *.png);;All files (*)</source>
        <translation>预设和角色卡 (*.json *.png);;所有文件 (*)</translation>
    </message>
    <message>
        <source>Import presets</source>
        <translation>导入预设</translation>
    </message>
    <message>
        <source>Export presets</source>
        <translation>导出预设</translation>
    </message>
</context>
<context>
    <name>ProjectActions</name>
    <message>
        <source>New project…</source>
        <translation>新建项目…</translation>
    </message>
    <message>
        <source>Show the chat&apos;s project</source>
        <translation>显示此对话所属的项目</translation>
    </message>
    <message>
        <source>New chat</source>
        <translation>新对话</translation>
    </message>
    <message>
        <source>Rename…</source>
        <translation>重命名…</translation>
    </message>
    <message>
        <source>Rebuild the index</source>
        <translation>重建索引</translation>
    </message>
    <message>
        <source>Remove the project…</source>
        <translation>移除项目…</translation>
    </message>
    <message>
        <source>Name the project</source>
        <translation>为项目命名</translation>
    </message>
    <message>
        <source>The instructions and the index of “{name}” will be erased. Its chats stay, in a folder, with the passages that they cite. Your files aren&apos;t touched.</source>
        <translation>“{name}”的指令和索引将被清除。它的对话连同引用的段落会保留在一个文件夹中。你的文件不受影响。</translation>
    </message>
    <message>
        <source>Remove</source>
        <translation>移除</translation>
    </message>
    <message>
        <source>Remove the project?</source>
        <translation>要移除项目吗？</translation>
    </message>
</context>
<context>
    <name>ProjectChip</name>
    <message>
        <source>This chat answers from this project.</source>
        <translation>此对话依据这个项目回答。</translation>
    </message>
    <message>
        <source>Exact quotes</source>
        <translation>原文引用</translation>
    </message>
    <message>
        <source>The model can quote only words that are really in your files.</source>
        <translation>模型只能引用你的文件中确实存在的文字。</translation>
    </message>
    <message>
        <source>Project: {name}</source>
        <translation>项目：{name}</translation>
    </message>
    <message>
        <source>Indexing is paused</source>
        <translation>索引已暂停</translation>
    </message>
</context>
<context>
    <name>ProjectPage</name>
    <message>
        <source>More for this project</source>
        <translation>此项目的更多操作</translation>
    </message>
    <message>
        <source>New chat</source>
        <translation>新对话</translation>
    </message>
    <message>
        <source>New chat in this project</source>
        <translation>在此项目中新建对话</translation>
    </message>
    <message>
        <source>Instructions</source>
        <translation>指令</translation>
    </message>
    <message>
        <source>What the model should know or do in every chat of this project</source>
        <translation>在此项目的每个对话中，模型应当知道什么、怎么做</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>The model can quote only words that are really in your files.</source>
        <translation>模型只能引用你的文件中确实存在的文字。</translation>
    </message>
    <message>
        <source>Exact quotes</source>
        <translation>原文引用</translation>
    </message>
    <message>
        <source>New chats here begin with it.</source>
        <translation>这里的新对话默认使用它。</translation>
    </message>
    <message>
        <source>Tools</source>
        <translation>工具</translation>
    </message>
    <message>
        <source>New chats here may use them.</source>
        <translation>这里的新对话可以使用它们。</translation>
    </message>
    <message>
        <source>Files</source>
        <translation>文件</translation>
    </message>
    <message>
        <source>Answers</source>
        <translation>回答</translation>
    </message>
    <message>
        <source>The usual one</source>
        <translation>平时用的模型</translation>
    </message>
    <message>
        <source>{count:,} chosen</source>
        <translation>已选 {count:,} 个</translation>
    </message>
    <message>
        <source>None</source>
        <translation>无</translation>
    </message>
</context>
<context>
    <name>PromptPage</name>
    <message>
        <source>Prompt</source>
        <translation>提示词</translation>
    </message>
    <message>
        <source>Building the prompt…</source>
        <translation>正在构建提示词…</translation>
    </message>
    <message>
        <source>Token ids</source>
        <translation>token 编号</translation>
    </message>
    <message>
        <source>{prompt_tokens:,} tokens read, {cached_tokens:,} of them from the cache</source>
        <translation>读取 {prompt_tokens:,} 个 token，其中 {cached_tokens:,} 个来自缓存</translation>
    </message>
    <message>
        <source>first token after {ttft_s:.2f} s</source>
        <translation>{ttft_s:.2f} 秒后出现首个 token</translation>
    </message>
    <message>
        <source>{output_tokens:,} written, at {tokens_per_s:.1f} a second</source>
        <translation>写出 {output_tokens:,} 个，每秒 {tokens_per_s:.1f} 个</translation>
    </message>
    <message>
        <source>This is what it would be given today. The original may have differed.</source>
        <translation>这是模型现在会收到的内容，与当时的可能有所不同。</translation>
    </message>
    <message>
        <source>This is exactly what the model was given.</source>
        <translation>这正是模型当时收到的内容。</translation>
    </message>
</context>
<context>
    <name>QAbstractFileIconProvider</name>
    <message>
        <source>Folder</source>
        <translation>文件夹</translation>
    </message>
    <message>
        <source>Drive</source>
        <translation>驱动器</translation>
    </message>
</context>
<context>
    <name>QFileDialog</name>
    <message>
        <source>&amp;Look in:</source>
        <translation>位置(&amp;L)：</translation>
    </message>
    <message>
        <source>Files of &amp;type:</source>
        <translation>文件类型(&amp;T)：</translation>
    </message>
</context>
<context>
    <name>QShortcut</name>
    <message>
        <source>Up</source>
        <translation>↑</translation>
    </message>
    <message>
        <source>Down</source>
        <translation>↓</translation>
    </message>
    <message>
        <source>Left</source>
        <translation>←</translation>
    </message>
    <message>
        <source>Right</source>
        <translation>→</translation>
    </message>
</context>
<context>
    <name>QuestionList</name>
    <message>
        <source>Go to a question</source>
        <translation>跳转到提问</translation>
    </message>
    <message>
        <source>Questions</source>
        <translation>提问</translation>
    </message>
    <message>
        <source>No matches</source>
        <translation>无匹配项</translation>
    </message>
</context>
<context>
    <name>QueueList</name>
    <message>
        <source>Queued messages</source>
        <translation>排队中的消息</translation>
    </message>
    <message>
        <source>Queued</source>
        <translation>排队中</translation>
    </message>
    <message>
        <source>Not sent yet</source>
        <translation>尚未发送</translation>
    </message>
    <message>
        <source>Send now</source>
        <translation>立即发送</translation>
    </message>
    <message>
        <source>Edit the queued message</source>
        <translation>编辑排队中的消息</translation>
    </message>
    <message>
        <source>Remove the queued message</source>
        <translation>移除排队中的消息</translation>
    </message>
</context>
<context>
    <name>QuickWindow</name>
    <message>
        <source>Quick question</source>
        <translation>快速提问</translation>
    </message>
    <message>
        <source>The clipboard holds no text.</source>
        <translation>剪贴板中没有文字。</translation>
    </message>
    <message>
        <source>Pasted text</source>
        <translation>粘贴的文本</translation>
    </message>
    <message>
        <source>Message</source>
        <translation>消息</translation>
    </message>
    <message>
        <source>Ask anything</source>
        <translation>有问题，尽管问</translation>
    </message>
    <message>
        <source>Copy</source>
        <translation>复制</translation>
    </message>
    <message>
        <source>New chat</source>
        <translation>新对话</translation>
    </message>
    <message>
        <source>Go on in the main window</source>
        <translation>到主窗口继续</translation>
    </message>
    <message>
        <source>Send</source>
        <translation>发送</translation>
    </message>
    <message>
        <source>Use the clipboard</source>
        <translation>使用剪贴板</translation>
    </message>
    <message>
        <source>This chat is sent to {host}</source>
        <translation>此对话会发送到 {host}</translation>
    </message>
    <message>
        <source>Clipboard: {count:,} characters</source>
        <translation>剪贴板：{count:,} 个字符</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>There is no model yet.</source>
        <translation>还没有模型。</translation>
    </message>
    <message>
        <source>Get one</source>
        <translation>获取模型</translation>
    </message>
    <message>
        <source>Waiting for the model…</source>
        <translation>正在等待模型…</translation>
    </message>
    <message>
        <source>Thinking…</source>
        <translation>正在思考…</translation>
    </message>
    <message>
        <source>The answer has ended.</source>
        <translation>回答已结束。</translation>
    </message>
</context>
<context>
    <name>RawTextDialog</name>
    <message>
        <source>Text to complete</source>
        <translation>要续写的文本</translation>
    </message>
    <message>
        <source>Complete</source>
        <translation>续写</translation>
    </message>
    <message>
        <source>The model goes on from the end of this text, with no chat template.</source>
        <translation>模型会从这段文本的末尾接着写，不使用对话模板。</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Complete raw text</source>
        <translation>续写纯文本</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
</context>
<context>
    <name>ReadingCommands</name>
    <message>
        <source>Find in this chat</source>
        <translation>在此对话中查找</translation>
    </message>
    <message>
        <source>Next match</source>
        <translation>下一个匹配项</translation>
    </message>
    <message>
        <source>Previous match</source>
        <translation>上一个匹配项</translation>
    </message>
    <message>
        <source>Go to a question…</source>
        <translation>跳转到提问…</translation>
    </message>
    <message>
        <source>Quote the selection</source>
        <translation>引用所选内容</translation>
    </message>
    <message>
        <source>Ask about the selection</source>
        <translation>就所选内容提问</translation>
    </message>
    <message>
        <source>Save the answer as a file…</source>
        <translation>将回答保存为文件…</translation>
    </message>
    <message>
        <source>Plain or formatted text</source>
        <translation>切换纯文本与排版显示</translation>
    </message>
</context>
<context>
    <name>ReasoningView</name>
    <message>
        <source>Answer now</source>
        <translation>立即回答</translation>
    </message>
    <message>
        <source>Thought</source>
        <translation>思考过程</translation>
    </message>
    <message>
        <source>Thinking… {s} s</source>
        <translation>正在思考… {s} 秒</translation>
    </message>
    <message>
        <source>Thought for {s} s</source>
        <translation>已思考 {s} 秒</translation>
    </message>
    <message>
        <source>Reasoning</source>
        <translation>思考过程</translation>
    </message>
</context>
<context>
    <name>Remedies</name>
    <message>
        <source>Stop using the mirror</source>
        <translation>停用镜像站</translation>
    </message>
    <message>
        <source>Use {mirror}</source>
        <translation>改用 {mirror}</translation>
    </message>
    <message>
        <source>Enter a token…</source>
        <translation>输入令牌…</translation>
    </message>
    <message>
        <source>Access token</source>
        <translation>访问令牌</translation>
    </message>
    <message>
        <source>1. Accept the model&apos;s terms</source>
        <translation>1. 接受模型条款</translation>
    </message>
    <message>
        <source>2. Create a token</source>
        <translation>2. 创建令牌</translation>
    </message>
    <message>
        <source>A token that can only read is enough. It is kept in Hugging Face&apos;s folder on this computer, and sent to {host} alone.</source>
        <translation>只读令牌即可。它保存在本机的 Hugging Face 文件夹中，只会发送给 {host}。</translation>
    </message>
    <message>
        <source>Your Hugging Face token</source>
        <translation>你的 Hugging Face 令牌</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>保存</translation>
    </message>
</context>
<context>
    <name>RepositoryView</name>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Open its page</source>
        <translation>打开模型页面</translation>
    </message>
    <message>
        <source>Model card</source>
        <translation>模型卡片</translation>
    </message>
    <message>
        <source>Looking it up…</source>
        <translation>正在查询…</translation>
    </message>
    <message>
        <source>Licence: {name}</source>
        <translation>许可证：{name}</translation>
    </message>
    <message>
        <source>not stated</source>
        <translation>未注明</translation>
    </message>
    <message>
        <source>Sees pictures, with {size} more to download</source>
        <translation>能看图，需另外下载 {size}</translation>
    </message>
    <message>
        <source>Downloading</source>
        <translation>正在下载</translation>
    </message>
    <message>
        <source>Download anyway</source>
        <translation>仍然下载</translation>
    </message>
    <message>
        <source>Download</source>
        <translation>下载</translation>
    </message>
    <message>
        <source>Check for updates</source>
        <translation>检查更新</translation>
    </message>
    <message>
        <source>{count} files</source>
        <translation>{count} 个文件</translation>
    </message>
    <message>
        <source>Installed</source>
        <translation>已安装</translation>
    </message>
    <message>
        <source>The original weights, {size}, are downloaded and converted here.</source>
        <translation>将下载原始权重（{size}）并在本机转换。</translation>
    </message>
</context>
<context>
    <name>RequestsTab</name>
    <message>
        <source>Requests</source>
        <translation>请求</translation>
    </message>
    <message>
        <source>Requests show here as they come.</source>
        <translation>收到的请求会显示在这里。</translation>
    </message>
    <message>
        <source>The request&apos;s text</source>
        <translation>请求的文本</translation>
    </message>
    <message>
        <source>Choose a request to see its text.</source>
        <translation>选择一个请求以查看其文本。</translation>
    </message>
    <message>
        <source>Allow</source>
        <translation>允许</translation>
    </message>
    <message>
        <source>Show the text of new requests</source>
        <translation>显示新请求的文本</translation>
    </message>
    <message>
        <source>The last message and the answer. They stay in memory only.</source>
        <translation>即最后一条消息和回答。它们只保留在内存中。</translation>
    </message>
    <message>
        <source>Clear the log</source>
        <translation>清空日志</translation>
    </message>
    <message>
        <source>{prompt:,} tokens in, {cached:,} of them cached</source>
        <translation>输入 {prompt:,} 个 token，其中 {cached:,} 个命中缓存</translation>
    </message>
    <message>
        <source>{count:,} out</source>
        <translation>输出 {count:,} 个</translation>
    </message>
    <message>
        <source>{rate:.1f} tokens/s</source>
        <translation>{rate:.1f} token/秒</translation>
    </message>
    <message>
        <source>Under way</source>
        <translation>进行中</translation>
    </message>
    <message>
        <source>Old messages left out to fit: {count}</source>
        <translation>因放不下而省略的旧消息：{count}</translation>
    </message>
    <message>
        <source>Passed over: {names}</source>
        <translation>已忽略：{names}</translation>
    </message>
    <message>
        <source>{origin} was kept out.</source>
        <translation>已拒绝 {origin} 的访问。</translation>
    </message>
</context>
<context>
    <name>Resets</name>
    <message>
        <source>Your settings were replaced.</source>
        <translation>你的设置已被替换。</translation>
    </message>
    <message>
        <source>Your settings were reset.</source>
        <translation>你的设置已重置。</translation>
    </message>
    <message>
        <source>“{name}” was reset.</source>
        <translation>已重置“{name}”。</translation>
    </message>
</context>
<context>
    <name>ReviewDialog</name>
    <message>
        <source>Later</source>
        <translation>稍后</translation>
    </message>
    <message>
        <source>Open the chat</source>
        <translation>打开对话</translation>
    </message>
    <message>
        <source>Stop the answer</source>
        <translation>停止回答</translation>
    </message>
    <message>
        <source>In “{title}”</source>
        <translation>在“{title}”中</translation>
    </message>
    <message>
        <source>A tool needs your approval</source>
        <translation>有工具需要你批准</translation>
    </message>
</context>
<context>
    <name>RewriteDialog</name>
    <message>
        <source>How to rewrite it</source>
        <translation>改写要求</translation>
    </message>
    <message>
        <source>How should it change?</source>
        <translation>想怎么改？</translation>
    </message>
    <message>
        <source>Shorter</source>
        <translation>更简短</translation>
    </message>
    <message>
        <source>Make it shorter.</source>
        <translation>写得更简短。</translation>
    </message>
    <message>
        <source>More detail</source>
        <translation>更详细</translation>
    </message>
    <message>
        <source>Make it longer, with more detail.</source>
        <translation>写得更长、更详细。</translation>
    </message>
    <message>
        <source>Simpler</source>
        <translation>更易懂</translation>
    </message>
    <message>
        <source>Use simpler words.</source>
        <translation>用更浅显的词语。</translation>
    </message>
    <message>
        <source>Fix mistakes</source>
        <translation>纠正错误</translation>
    </message>
    <message>
        <source>Correct its spelling and grammar, and nothing else.</source>
        <translation>只纠正错别字和语病，其他不改。</translation>
    </message>
    <message>
        <source>Rewrite</source>
        <translation>改写</translation>
    </message>
    <message>
        <source>The passage, with its changes</source>
        <translation>这段文字及其改动</translation>
    </message>
    <message>
        <source>Accept</source>
        <translation>采用</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Rewrite the passage</source>
        <translation>改写这段文字</translation>
    </message>
    <message>
        <source>Make it read better.</source>
        <translation>改得更通顺。</translation>
    </message>
    <message>
        <source>Rewriting…</source>
        <translation>正在改写…</translation>
    </message>
    <message>
        <source>Try again</source>
        <translation>重试</translation>
    </message>
    <message>
        <source>The model changed nothing.</source>
        <translation>模型没有做任何改动。</translation>
    </message>
    <message>
        <source>Struck-out words go, and underlined ones come in.</source>
        <translation>带删除线的文字将被删去，带下划线的是新增内容。</translation>
    </message>
</context>
<context>
    <name>RowPainter</name>
    <message>
        <source>Chat title</source>
        <translation>对话标题</translation>
    </message>
</context>
<context>
    <name>RuleChips</name>
    <message>
        <source>Add a steering rule…</source>
        <translation>添加引导规则…</translation>
    </message>
    <message>
        <source>{rule}: {value}</source>
        <translation>{rule}：{value}</translation>
    </message>
    <message>
        <source>Remove {name}</source>
        <translation>移除 {name}</translation>
    </message>
</context>
<context>
    <name>ScorePage</name>
    <message>
        <source>Candidates</source>
        <translation>候选回答</translation>
    </message>
    <message>
        <source>One candidate on each line</source>
        <translation>每行一个候选回答</translation>
    </message>
    <message>
        <source>Scores</source>
        <translation>得分</translation>
    </message>
    <message>
        <source>How likely would the model be to answer with each of these?</source>
        <translation>模型给出下列每个回答的可能性有多大？</translation>
    </message>
    <message>
        <source>Rate them</source>
        <translation>开始评分</translation>
    </message>
    <message>
        <source>Reading…</source>
        <translation>正在阅读…</translation>
    </message>
    <message>
        <source>{share:.0%} among these  ·  log-probability {logprob:.2f}  ·  tokens: {tokens}</source>
        <translation>在这些候选中占 {share:.0%}  ·  对数概率 {logprob:.2f}  ·  {tokens} 个 token</translation>
    </message>
</context>
<context>
    <name>Selection</name>
    <message>
        <source>Quote</source>
        <translation>引用</translation>
    </message>
    <message>
        <source>Ask about this</source>
        <translation>就此提问</translation>
    </message>
    <message>
        <source>Explain this passage.</source>
        <translation>请解释这段内容。</translation>
    </message>
    <message>
        <source>Copy</source>
        <translation>复制</translation>
    </message>
    <message>
        <source>Copy the link</source>
        <translation>复制链接</translation>
    </message>
    <message>
        <source>Select all</source>
        <translation>全选</translation>
    </message>
</context>
<context>
    <name>SelectionBar</name>
    <message>
        <source>Restore the selected chats</source>
        <translation>恢复所选对话</translation>
    </message>
    <message>
        <source>Move the selected chats</source>
        <translation>移动所选对话</translation>
    </message>
    <message>
        <source>Export the selected chats</source>
        <translation>导出所选对话</translation>
    </message>
    <message>
        <source>Delete the selected chats</source>
        <translation>删除所选对话</translation>
    </message>
    <message>
        <source>Clear the selection</source>
        <translation>取消选择</translation>
    </message>
    <message>
        <source>{count:,} selected</source>
        <translation>已选 {count:,} 个</translation>
    </message>
</context>
<context>
    <name>ServerDetails</name>
    <message>
        <source>Tools</source>
        <translation>工具</translation>
    </message>
    <message>
        <source>Log</source>
        <translation>日志</translation>
    </message>
    <message>
        <source>Command</source>
        <translation>命令</translation>
    </message>
    <message>
        <source>Its tools show once it has started.</source>
        <translation>启动后会显示它的工具。</translation>
    </message>
    <message>
        <source>It has logged nothing.</source>
        <translation>它还没有日志。</translation>
    </message>
    <message>
        <source>About the server</source>
        <translation>关于此服务器</translation>
    </message>
    <message>
        <source>Sign out</source>
        <translation>退出登录</translation>
    </message>
    <message>
        <source>Edit…</source>
        <translation>编辑…</translation>
    </message>
    <message>
        <source>Remove…</source>
        <translation>移除…</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>MCP server</source>
        <translation>MCP 服务器</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>Start</source>
        <translation>开始</translation>
    </message>
    <message>
        <source>{name} is stopped, and its secrets and approvals are erased.</source>
        <translation>{name} 将被停止，它的密钥和授权将被清除。</translation>
    </message>
    <message>
        <source>Remove</source>
        <translation>移除</translation>
    </message>
    <message>
        <source>Remove the server?</source>
        <translation>要移除服务器吗？</translation>
    </message>
</context>
<context>
    <name>ServerForm</name>
    <message>
        <source>Name</source>
        <translation>名称</translation>
    </message>
    <message>
        <source>Command or address</source>
        <translation>命令或地址</translation>
    </message>
    <message>
        <source>Environment variables or headers</source>
        <translation>环境变量或请求头</translation>
    </message>
    <message>
        <source>Folder to run in</source>
        <translation>运行目录</translation>
    </message>
    <message>
        <source>Optional</source>
        <translation>可选</translation>
    </message>
    <message>
        <source>The text of an mcp.json</source>
        <translation>mcp.json 的内容</translation>
    </message>
    <message>
        <source>Looking…</source>
        <translation>正在查找…</translation>
    </message>
    <message>
        <source>Form</source>
        <translation>表单</translation>
    </message>
    <message>
        <source>Paste JSON</source>
        <translation>粘贴 JSON</translation>
    </message>
    <message>
        <source>From other apps</source>
        <translation>从其他应用导入</translation>
    </message>
    <message>
        <source>Ways to add a server</source>
        <translation>添加服务器的方式</translation>
    </message>
    <message>
        <source>Review…</source>
        <translation>查看并确认…</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Edit the server</source>
        <translation>编辑服务器</translation>
    </message>
    <message>
        <source>Add an MCP server</source>
        <translation>添加 MCP 服务器</translation>
    </message>
    <message>
        <source>A program with its arguments, or an address that begins with https://.</source>
        <translation>一个程序及其参数，或以 https:// 开头的地址。</translation>
    </message>
    <message>
        <source>One NAME=value a line. Secrets are moved to the system&apos;s keyring.</source>
        <translation>每行一个 NAME=value。密钥会移入系统钥匙串。</translation>
    </message>
    <message>
        <source>Seconds to wait for a call</source>
        <translation>等待调用的秒数</translation>
    </message>
    <message>
        <source>No servers of Claude Desktop, Cursor or LM Studio were found.</source>
        <translation>没有找到 Claude Desktop、Cursor 或 LM Studio 的服务器。</translation>
    </message>
    <message>
        <source>Review the servers of {app}</source>
        <translation>查看 {app} 的服务器</translation>
    </message>
</context>
<context>
    <name>ServersDialog</name>
    <message>
        <source>Server&apos;s address</source>
        <translation>服务器地址</translation>
    </message>
    <message>
        <source>API key</source>
        <translation>API 密钥</translation>
    </message>
    <message>
        <source>API key, if it needs one</source>
        <translation>API 密钥（如果需要）</translation>
    </message>
    <message>
        <source>Add</source>
        <translation>添加</translation>
    </message>
    <message>
        <source>Use the models of vLLM, llama-server, Ollama or any server with OpenAI&apos;s API. A chat with one of them is sent to that server.</source>
        <translation>使用 vLLM、llama-server、Ollama 或任何兼容 OpenAI API 的服务器上的模型。与这些模型的对话会发送到该服务器。</translation>
    </message>
    <message>
        <source>A key is kept in the system&apos;s keyring. Write $NAME to read it from a variable.</source>
        <translation>密钥保存在系统钥匙串中。输入 $名称 可改从环境变量读取。</translation>
    </message>
    <message>
        <source>Models on other servers</source>
        <translation>其他服务器上的模型</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Ask {host} for its models again</source>
        <translation>重新获取 {host} 的模型列表</translation>
    </message>
    <message>
        <source>Remove {host}</source>
        <translation>移除 {host}</translation>
    </message>
    <message>
        <source>Models: {count}</source>
        <translation>{count} 个模型</translation>
    </message>
    <message>
        <source>Asking for its models…</source>
        <translation>正在获取模型列表…</translation>
    </message>
    <message>
        <source>Models added to your list: {count}</source>
        <translation>已将 {count} 个模型加入列表</translation>
    </message>
    <message>
        <source>{host} was removed.</source>
        <translation>已移除 {host}。</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
</context>
<context>
    <name>ServingDialog</name>
    <message>
        <source>Copy the address</source>
        <translation>复制地址</translation>
    </message>
    <message>
        <source>Copy the address for Anthropic&apos;s and Ollama&apos;s clients</source>
        <translation>复制供 Anthropic 和 Ollama 客户端使用的地址</translation>
    </message>
    <message>
        <source>Access</source>
        <translation>访问</translation>
    </message>
    <message>
        <source>Models and set-up</source>
        <translation>模型与配置</translation>
    </message>
    <message>
        <source>Requests</source>
        <translation>请求</translation>
    </message>
    <message>
        <source>Parts of the server&apos;s page</source>
        <translation>服务器页面的各个部分</translation>
    </message>
    <message>
        <source>Other programs can then use your models through OpenAI&apos;s, Anthropic&apos;s or Ollama&apos;s API. Your own messages go first.</source>
        <translation>开启后，其他程序可以通过 OpenAI、Anthropic 或 Ollama 的 API 使用你的模型。你自己的消息优先。</translation>
    </message>
    <message>
        <source>Server for other apps</source>
        <translation>本地 API 服务</translation>
    </message>
    <message>
        <source>Run the server</source>
        <translation>运行服务</translation>
    </message>
    <message>
        <source>From other computers: {addresses}</source>
        <translation>从其他电脑访问：{addresses}</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>{active} active, {waiting} waiting</source>
        <translation>{active} 个处理中，{waiting} 个等待</translation>
    </message>
</context>
<context>
    <name>SettingsPanel</name>
    <message>
        <source>Reset</source>
        <translation>重置</translation>
    </message>
    <message>
        <source>Word choice</source>
        <translation>选词</translation>
    </message>
    <message>
        <source>Steering</source>
        <translation>引导</translation>
    </message>
    <message>
        <source>Advanced</source>
        <translation>高级</translation>
    </message>
    <message>
        <source>This model</source>
        <translation>此模型</translation>
    </message>
    <message>
        <source>Add a rule</source>
        <translation>添加规则</translation>
    </message>
    <message>
        <source>GPU and memory…</source>
        <translation>GPU 与内存…</translation>
    </message>
    <message>
        <source>These hold for the model in every chat, and reload it.</source>
        <translation>对使用此模型的所有对话生效，更改后会重新加载模型。</translation>
    </message>
    <message>
        <source>The server uses its own temperature and top-p until you change them here.</source>
        <translation>在此处更改之前，服务器会使用它自己的温度和 Top-p。</translation>
    </message>
    <message>
        <source>Edit the system prompt in a larger box</source>
        <translation>在大窗口中编辑系统提示词</translation>
    </message>
    <message>
        <source>“{name}” was reset.</source>
        <translation>已重置“{name}”。</translation>
    </message>
    <message>
        <source>Chat settings</source>
        <translation>对话设置</translation>
    </message>
</context>
<context>
    <name>ShortcutList</name>
    <message>
        <source>Typing</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>Send</source>
        <translation>发送</translation>
    </message>
    <message>
        <source>New line</source>
        <translation>换行</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
    <message>
        <source>In the list of chats</source>
        <translation>在对话列表中</translation>
    </message>
    <message>
        <source>Select several</source>
        <translation>多选</translation>
    </message>
    <message>
        <source>Select all</source>
        <translation>全选</translation>
    </message>
    <message>
        <source>Delete</source>
        <translation>删除</translation>
    </message>
    <message>
        <source>Where there are tabs</source>
        <translation>有标签页时</translation>
    </message>
    <message>
        <source>Next tab</source>
        <translation>下一个标签页</translation>
    </message>
    <message>
        <source>Keyboard shortcuts</source>
        <translation>键盘快捷键</translation>
    </message>
</context>
<context>
    <name>Sidebar</name>
    <message>
        <source>New chat</source>
        <translation>新对话</translation>
    </message>
    <message>
        <source>Search chats</source>
        <translation>搜索对话</translation>
    </message>
    <message>
        <source>Empty the trash…</source>
        <translation>清空回收站…</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Trash</source>
        <translation>回收站</translation>
    </message>
    <message>
        <source>Menu</source>
        <translation>菜单</translation>
    </message>
    <message>
        <source>Rename the chat</source>
        <translation>重命名对话</translation>
    </message>
    <message>
        <source>Pin or unpin the chat</source>
        <translation>置顶或取消置顶</translation>
    </message>
    <message>
        <source>Move the chat to a folder…</source>
        <translation>将对话移到文件夹…</translation>
    </message>
    <message>
        <source>Delete the chat</source>
        <translation>删除对话</translation>
    </message>
    <message>
        <source>No chats yet</source>
        <translation>还没有对话</translation>
    </message>
    <message>
        <source>Nothing found</source>
        <translation>没有找到结果</translation>
    </message>
    <message>
        <source>The trash is empty</source>
        <translation>回收站是空的</translation>
    </message>
    <message>
        <source>Export its chats…</source>
        <translation>导出其中的对话…</translation>
    </message>
    <message>
        <source>Make it a project</source>
        <translation>转为项目</translation>
    </message>
</context>
<context>
    <name>SightNote</name>
    <message>
        <source>These pages of {name} are scans, and gave no text: {pages}.</source>
        <translation>{name} 的第 {pages} 页是扫描件，读不出文字。</translation>
    </message>
    <message>
        <source>{model} can&apos;t see pictures.</source>
        <translation>{model} 不能看图。</translation>
    </message>
    <message>
        <source>Use {name}</source>
        <translation>使用 {name}</translation>
    </message>
    <message>
        <source>Downloading {name}…</source>
        <translation>正在下载 {name}…</translation>
    </message>
    <message>
        <source>Download {name} ({size})</source>
        <translation>下载 {name}（{size}）</translation>
    </message>
</context>
<context>
    <name>SourceMarks</name>
    <message>
        <source>Found in {place}</source>
        <translation>见于 {place}</translation>
    </message>
    <message>
        <source>Not found in the sources</source>
        <translation>来源中找不到</translation>
    </message>
</context>
<context>
    <name>SourceViewer</name>
    <message>
        <source>Previous page</source>
        <translation>上一页</translation>
    </message>
    <message>
        <source>Next page</source>
        <translation>下一页</translation>
    </message>
    <message>
        <source>Opening…</source>
        <translation>正在打开…</translation>
    </message>
    <message>
        <source>Show in folder</source>
        <translation>在文件夹中显示</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Only the text around the passage</source>
        <translation>仅显示该段落前后的文字</translation>
    </message>
    <message>
        <source>Page {number:,} of {count:,}</source>
        <translation>第 {number:,} 页，共 {count:,} 页</translation>
    </message>
    <message>
        <source>{problem} This is the passage as it was cited.</source>
        <translation>{problem}以下是引用时的段落。</translation>
    </message>
</context>
<context>
    <name>SourcesView</name>
    <message>
        <source>Sources</source>
        <translation>来源</translation>
    </message>
    <message>
        <source>{count:,} more sources</source>
        <translation>另有 {count:,} 个来源</translation>
    </message>
</context>
<context>
    <name>Summaries</name>
    <message>
        <source>The summary was removed.</source>
        <translation>已移除摘要。</translation>
    </message>
</context>
<context>
    <name>SummaryCard</name>
    <message>
        <source>Summary</source>
        <translation>摘要</translation>
    </message>
    <message>
        <source>Remove</source>
        <translation>移除</translation>
    </message>
    <message>
        <source>Remove the summary</source>
        <translation>移除摘要</translation>
    </message>
    <message>
        <source>The model reads this in place of the messages above. You can edit it.</source>
        <translation>模型读到的是这份摘要，而不是上面的消息。你可以直接修改。</translation>
    </message>
</context>
<context>
    <name>TaskRow</name>
    <message>
        <source>Progress of {name}</source>
        <translation>{name} 的进度</translation>
    </message>
    <message>
        <source>Cancel {name}</source>
        <translation>取消 {name}</translation>
    </message>
    <message>
        <source>Resume {name}</source>
        <translation>继续 {name}</translation>
    </message>
    <message>
        <source>Pause {name}</source>
        <translation>暂停 {name}</translation>
    </message>
    <message>
        <source>Choose another</source>
        <translation>换一个模型</translation>
    </message>
    <message>
        <source>Waiting for the connection to come back</source>
        <translation>正在等待网络恢复</translation>
    </message>
    <message>
        <source>Waiting for its turn</source>
        <translation>排队中</translation>
    </message>
    <message>
        <source>Starting…</source>
        <translation>正在开始…</translation>
    </message>
    <message>
        <source>Paused</source>
        <translation>已暂停</translation>
    </message>
    <message>
        <source>Stopped</source>
        <translation>已停止</translation>
    </message>
    <message>
        <source>Cancelling…</source>
        <translation>正在取消…</translation>
    </message>
</context>
<context>
    <name>TemporaryChats</name>
    <message>
        <source>Temporary chat</source>
        <translation>临时对话</translation>
    </message>
    <message>
        <source>The temporary chat was closed.</source>
        <translation>临时对话已关闭。</translation>
    </message>
</context>
<context>
    <name>TextEditor</name>
    <message>
        <source>One on each line: {form}</source>
        <translation>每行一项：{form}</translation>
    </message>
    <message>
        <source>One on each line; \n is a line break</source>
        <translation>每行一个；\n 表示换行</translation>
    </message>
    <message>
        <source>How should the model behave?</source>
        <translation>你希望模型怎样回答？</translation>
    </message>
    <message>
        <source>Add a file…</source>
        <translation>添加文件…</translation>
    </message>
    <message>
        <source>Add a file to {name}</source>
        <translation>向{name}添加文件</translation>
    </message>
</context>
<context>
    <name>TooLongDialog</name>
    <message>
        <source>What to do with the text</source>
        <translation>要如何处理这段文本</translation>
    </message>
    <message>
        <source>An instruction for every part, or a question</source>
        <translation>对每一部分的指令，或一个问题</translation>
    </message>
    <message>
        <source>Translate</source>
        <translation>翻译</translation>
    </message>
    <message>
        <source>Ways with a long text</source>
        <translation>处理长文本</translation>
    </message>
    <message>
        <source>Translate this text into Chinese. Reply with the translation alone.</source>
        <translation>请把这段文字翻译成中文，只回复译文。</translation>
    </message>
    <message>
        <source>Rewrite</source>
        <translation>改写</translation>
    </message>
    <message>
        <source>Rewrite this text more clearly. Reply with the new text alone.</source>
        <translation>请把这段文字改写得更清楚，只回复改写后的文字。</translation>
    </message>
    <message>
        <source>Summarise</source>
        <translation>总结</translation>
    </message>
    <message>
        <source>Summarise this text in a few sentences.</source>
        <translation>请用几句话总结这段文字。</translation>
    </message>
    <message>
        <source>Measuring…</source>
        <translation>正在估算…</translation>
    </message>
    <message>
        <source>Use a larger context</source>
        <translation>使用更大的上下文</translation>
    </message>
    <message>
        <source>Go part by part</source>
        <translation>逐段处理</translation>
    </message>
    <message>
        <source>Search it</source>
        <translation>检索后回答</translation>
    </message>
    <message>
        <source>Applies the instruction to each part in turn, and joins the results.</source>
        <translation>依次对每一部分执行指令，再把结果连接起来。</translation>
    </message>
    <message>
        <source>Answers the question from the passages that match it best.</source>
        <translation>根据最相关的段落来回答问题。</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Translate this text into English. Reply with the translation alone.</source>
        <translation>请把这段文字翻译成英文，只回复译文。</translation>
    </message>
    <message>
        <source>The model reads all of it, with a context of {size:,} tokens.</source>
        <translation>把上下文增加到 {size:,} 个 token，让模型读完全文。</translation>
    </message>
    <message>
        <source>It is too long for this model, or for the free memory.</source>
        <translation>对这个模型或可用内存来说，它太长了。</translation>
    </message>
</context>
<context>
    <name>ToolChooser</name>
    <message>
        <source>Start new chats with these</source>
        <translation>新对话默认使用这些</translation>
    </message>
    <message>
        <source>Add or set up…</source>
        <translation>添加或设置…</translation>
    </message>
    <message>
        <source>Done</source>
        <translation>完成</translation>
    </message>
    <message>
        <source>Tools for this chat</source>
        <translation>此对话的工具</translation>
    </message>
    <message>
        <source>The model can use the tools that you turn on here.</source>
        <translation>模型可以使用你在这里开启的工具。</translation>
    </message>
    <message>
        <source>Allowed without asking in this chat: {tools}</source>
        <translation>在此对话中无需询问即可使用：{tools}</translation>
    </message>
    <message>
        <source>Ask again</source>
        <translation>恢复询问</translation>
    </message>
</context>
<context>
    <name>ToolControls</name>
    <message>
        <source>Tools for this chat…</source>
        <translation>此对话的工具…</translation>
    </message>
    <message>
        <source>MCP servers and permissions…</source>
        <translation>MCP 服务器与权限…</translation>
    </message>
    <message>
        <source>A tool in “{title}” needs your approval.</source>
        <translation>“{title}”中有工具需要你批准。</translation>
    </message>
    <message>
        <source>Review…</source>
        <translation>查看并确认…</translation>
    </message>
</context>
<context>
    <name>ToolsChip</name>
    <message>
        <source>Tools for this chat…</source>
        <translation>此对话的工具…</translation>
    </message>
    <message>
        <source>Turn tools off</source>
        <translation>关闭工具</translation>
    </message>
    <message>
        <source>{model} can&apos;t use tools. Choose one marked “Uses tools”, or turn them off.</source>
        <translation>{model} 不能使用工具。请选择标有“可使用工具”的模型，或关闭工具。</translation>
    </message>
    <message>
        <source>Use {name}</source>
        <translation>使用 {name}</translation>
    </message>
    <message>
        <source>{name} is no longer among your servers.</source>
        <translation>{name} 已不在你的服务器中。</translation>
    </message>
    <message>
        <source>Go on without it</source>
        <translation>不用它，继续</translation>
    </message>
    <message>
        <source>The tools of {name} aren&apos;t ready.</source>
        <translation>{name} 的工具尚未就绪。</translation>
    </message>
    <message>
        <source>Show why</source>
        <translation>查看原因</translation>
    </message>
</context>
<context>
    <name>ToolsPage</name>
    <message>
        <source>Add a server…</source>
        <translation>添加服务器…</translation>
    </message>
    <message>
        <source>Grant a folder…</source>
        <translation>授权文件夹…</translation>
    </message>
    <message>
        <source>MCP servers</source>
        <translation>MCP 服务器</translation>
    </message>
    <message>
        <source>Folders for the Files tool</source>
        <translation>“文件”工具可用的文件夹</translation>
    </message>
    <message>
        <source>The web tool</source>
        <translation>网络工具</translation>
    </message>
    <message>
        <source>Approval</source>
        <translation>批准</translation>
    </message>
    <message>
        <source>Ask for tools that only read, too</source>
        <translation>只读的工具也要询问</translation>
    </message>
    <message>
        <source>Others ask anyway, until you allow them.</source>
        <translation>其他工具在你允许之前总会询问。</translation>
    </message>
    <message>
        <source>After that many, the model has to answer.</source>
        <translation>达到这个步数后，模型必须作答。</translation>
    </message>
    <message>
        <source>Steps with tools in an answer</source>
        <translation>一次回答中使用工具的步数</translation>
    </message>
    <message>
        <source>They give models more tools, such as your calendar or a database.</source>
        <translation>它们为模型提供更多工具，例如你的日历或数据库。</translation>
    </message>
    <message>
        <source>Take back {name}</source>
        <translation>收回 {name}</translation>
    </message>
    <message>
        <source>Always allowed:</source>
        <translation>始终允许：</translation>
    </message>
    <message>
        <source>Ask again for {name}</source>
        <translation>对 {name} 恢复询问</translation>
    </message>
    <message>
        <source>Details…</source>
        <translation>详情…</translation>
    </message>
    <message>
        <source>Details of {name}</source>
        <translation>{name} 的详情</translation>
    </message>
    <message>
        <source>Tools: {count:,}</source>
        <translation>工具：{count:,}</translation>
    </message>
    <message>
        <source>Set up…</source>
        <translation>设置…</translation>
    </message>
    <message>
        <source>It is off.</source>
        <translation>已关闭。</translation>
    </message>
    <message>
        <source>It searches with {name}.</source>
        <translation>使用 {name} 搜索。</translation>
    </message>
    <message>
        <source>Turn off</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Grant a folder</source>
        <translation>授权文件夹</translation>
    </message>
</context>
<context>
    <name>Transcript</name>
    <message>
        <source>Transcript</source>
        <translation>对话内容</translation>
    </message>
    <message>
        <source>Go to the latest message</source>
        <translation>转到最新消息</translation>
    </message>
    <message>
        <source>Go to a question…</source>
        <translation>跳转到提问…</translation>
    </message>
</context>
<context>
    <name>Transfers</name>
    <message>
        <source>Chat exports (*.json *.jsonl *.zip);;All files (*)</source>
        <translation>对话导出文件 (*.json *.jsonl *.zip);;所有文件 (*)</translation>
    </message>
    <message>
        <source>Import chats</source>
        <translation>导入对话</translation>
    </message>
    <message>
        <source>Importing chats</source>
        <translation>正在导入对话</translation>
    </message>
    <message>
        <source>Export this chat</source>
        <translation>导出此对话</translation>
    </message>
    <message>
        <source>Export all chats</source>
        <translation>导出全部对话</translation>
    </message>
    <message>
        <source>Export {count:,} chats</source>
        <translation>导出 {count:,} 个对话</translation>
    </message>
    <message>
        <source>JSON keeps every version of every message, and can be imported again. The others hold the conversation as it is shown.</source>
        <translation>JSON 会保留每条消息的所有版本，并且可以再次导入。其他格式只包含当前显示的对话内容。</translation>
    </message>
    <message>
        <source>A manuscript: no questions, speakers or reasoning.</source>
        <translation>生成文稿：不含提问、发言者和思考过程。</translation>
    </message>
    <message>
        <source>Only the answers</source>
        <translation>仅导出回答</translation>
    </message>
    <message>
        <source>Exporting chats</source>
        <translation>正在导出对话</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
</context>
<context>
    <name>TrashNote</name>
    <message>
        <source>This chat is in the trash. Writing in it brings it back.</source>
        <translation>此对话在回收站中。继续对话会将它恢复。</translation>
    </message>
    <message>
        <source>Restore</source>
        <translation>恢复</translation>
    </message>
</context>
<context>
    <name>Tray</name>
    <message>
        <source>Quick question</source>
        <translation>快速提问</translation>
    </message>
    <message>
        <source>Ask about the clipboard</source>
        <translation>就剪贴板内容提问</translation>
    </message>
    <message>
        <source>Open Inglenook</source>
        <translation>打开 Inglenook</translation>
    </message>
    <message>
        <source>Quit</source>
        <translation>退出</translation>
    </message>
</context>
<context>
    <name>UndoBar</name>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
</context>
<context>
    <name>UnknownView</name>
    <message>
        <source>Content of an unknown kind: {kind}</source>
        <translation>未知类型的内容：{kind}</translation>
    </message>
</context>
<context>
    <name>UnsavedDialog</name>
    <message>
        <source>Try again</source>
        <translation>重试</translation>
    </message>
    <message>
        <source>This text isn&apos;t saved yet</source>
        <translation>这些文字尚未保存</translation>
    </message>
    <message>
        <source>Unsaved text</source>
        <translation>未保存的文字</translation>
    </message>
    <message>
        <source>Quit without it</source>
        <translation>不保存并退出</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Save elsewhere…</source>
        <translation>另存到别处…</translation>
    </message>
    <message>
        <source>Text (*.txt)</source>
        <translation>文本 (*.txt)</translation>
    </message>
    <message>
        <source>Save the text</source>
        <translation>保存文字</translation>
    </message>
</context>
<context>
    <name>UpdateNews</name>
    <message>
        <source>Checking for updates…</source>
        <translation>正在检查更新…</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Try again</source>
        <translation>重试</translation>
    </message>
    <message>
        <source>Open the download page</source>
        <translation>打开下载页面</translation>
    </message>
</context>
<context>
    <name>WebForm</name>
    <message>
        <source>Search with</source>
        <translation>搜索服务</translation>
    </message>
    <message>
        <source>Its address</source>
        <translation>它的地址</translation>
    </message>
    <message>
        <source>API key</source>
        <translation>API 密钥</translation>
    </message>
    <message>
        <source>Private addresses that it may reach</source>
        <translation>允许访问的内网地址</translation>
    </message>
    <message>
        <source>It is kept in the system&apos;s keyring. Leave this empty to keep the last one.</source>
        <translation>它保存在系统钥匙串中。留空则沿用上一个。</translation>
    </message>
    <message>
        <source>The model&apos;s searches go to this provider, and a site sees which of its pages are fetched. You are asked first.</source>
        <translation>模型的搜索会发给这个服务商，网站也能看到自己的哪些页面被读取。发送前会先询问你。</translation>
    </message>
    <message>
        <source>This computer and your own network are out of its reach, except for these. Write host:port, with commas between.</source>
        <translation>除这些地址外，它无法访问这台电脑和你的内网。格式为 主机:端口，多个之间用逗号分隔。</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>保存</translation>
    </message>
    <message>
        <source>Turn on</source>
        <translation>开启</translation>
    </message>
    <message>
        <source>The web tool</source>
        <translation>网络工具</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
</context>
<context>
    <name>Welcome</name>
    <message>
        <source>What&apos;s on your mind?</source>
        <translation>今天想聊点什么？</translation>
    </message>
    <message>
        <source>This model runs on a server, which sees what you say.</source>
        <translation>此模型运行在服务器上，该服务器能看到你说的话。</translation>
    </message>
    <message>
        <source>The model runs on this computer, but its tools can send data out.</source>
        <translation>模型在这台电脑上运行，但它的工具可以向外发送数据。</translation>
    </message>
    <message>
        <source>Everything you say stays on this computer.</source>
        <translation>你说的每句话都只留在这台电脑上。</translation>
    </message>
    <message>
        <source>More presets…</source>
        <translation>更多预设…</translation>
    </message>
</context>
<context>
    <name>Workspace</name>
    <message>
        <source>Models (*.gguf *.GGUF *.bin);;All files (*)</source>
        <translation>模型 (*.gguf *.GGUF *.bin);;所有文件 (*)</translation>
    </message>
    <message>
        <source>Open a model</source>
        <translation>打开模型</translation>
    </message>
    <message>
        <source>Show or hide the chat list</source>
        <translation>显示或隐藏对话列表</translation>
    </message>
    <message>
        <source>Show or hide the settings</source>
        <translation>显示或隐藏设置</translation>
    </message>
    <message>
        <source>Writing an answer in “{title}”</source>
        <translation>正在“{title}”中生成回答</translation>
    </message>
    <message>
        <source>Downloading: {name}</source>
        <translation>正在下载：{name}</translation>
    </message>
    <message>
        <source>Working on: {name}</source>
        <translation>正在处理：{name}</translation>
    </message>
    <message>
        <source>Answering another app</source>
        <translation>正在回答其他应用的请求</translation>
    </message>
    <message>
        <source>Tuning this model to your computer, once. You can type at any time.</source>
        <translation>正在为这台电脑调优此模型，只需一次。你随时可以继续输入。</translation>
    </message>
    <message>
        <source>Not now</source>
        <translation>暂不</translation>
    </message>
    <message>
        <source>This preset is meant for {name}, which isn&apos;t here. The model stays as it was.</source>
        <translation>此预设指定的模型 {name} 不在本机，将继续使用当前模型。</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
</context>
<context>
    <name>_Card</name>
    <message>
        <source>Answer {number}</source>
        <translation>回答 {number}</translation>
    </message>
    <message>
        <source>Keep this one</source>
        <translation>保留这个</translation>
    </message>
    <message>
        <source>Keep answer {number}</source>
        <translation>保留回答 {number}</translation>
    </message>
    <message>
        <source>Waiting for the model…</source>
        <translation>正在等待模型…</translation>
    </message>
    <message>
        <source>Reading…</source>
        <translation>正在阅读…</translation>
    </message>
    <message>
        <source>Edited</source>
        <translation>已编辑</translation>
    </message>
    <message>
        <source>Thinking…</source>
        <translation>正在思考…</translation>
    </message>
    <message>
        <source>Writing…</source>
        <translation>正在生成…</translation>
    </message>
    <message>
        <source>{s} s to first token</source>
        <translation>首字用时 {s} 秒</translation>
    </message>
    <message>
        <source>{rate:.1f} tokens/s</source>
        <translation>{rate:.1f} token/秒</translation>
    </message>
</context>
<context>
    <name>_SourceRow</name>
    <message>
        <source>The tools of {name}</source>
        <translation>{name} 的工具</translation>
    </message>
    <message>
        <source>Try again</source>
        <translation>重试</translation>
    </message>
    <message>
        <source>{count:,} of its {all:,} tools</source>
        <translation>{all:,} 个工具中的 {count:,} 个</translation>
    </message>
    <message>
        <source>Set up…</source>
        <translation>设置…</translation>
    </message>
    <message>
        <source>Grant a folder</source>
        <translation>授权文件夹</translation>
    </message>
</context>
<context>
    <name>_TintedText</name>
    <message>
        <source>The answer, word by word</source>
        <translation>逐词显示的回答</translation>
    </message>
    <message>
        <source>Left and Right choose a word, and Enter goes to its alternatives.</source>
        <translation>用左右方向键选择一个词，按回车键查看它的备选词。</translation>
    </message>
</context>
<context>
    <name>commands</name>
    <message>
        <source>Chatting</source>
        <translation>对话</translation>
    </message>
    <message>
        <source>Message</source>
        <translation>消息</translation>
    </message>
    <message>
        <source>Go</source>
        <translation>前往</translation>
    </message>
    <message>
        <source>Import and export</source>
        <translation>导入和导出</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Tools</source>
        <translation>工具</translation>
    </message>
    <message>
        <source>View</source>
        <translation>查看</translation>
    </message>
    <message>
        <source>Help</source>
        <translation>帮助</translation>
    </message>
    <message>
        <source>Inglenook</source>
        <translation>Inglenook</translation>
    </message>
</context>
<context>
    <name>dialogs</name>
    <message>
        <source>What you typed was discarded.</source>
        <translation>已放弃输入的内容。</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Report</source>
        <translation>报告</translation>
    </message>
    <message>
        <source>Show all</source>
        <translation>显示全部</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>保存</translation>
    </message>
</context>
<context>
    <name>endings</name>
    <message>
        <source>Cut off at the length limit</source>
        <translation>已达长度上限</translation>
    </message>
    <message>
        <source>Stopped</source>
        <translation>已停止</translation>
    </message>
    <message>
        <source>Ended by an error</source>
        <translation>因出错而结束</translation>
    </message>
    <message>
        <source>Interrupted</source>
        <translation>已中断</translation>
    </message>
    <message>
        <source>Cut off: the context is full</source>
        <translation>上下文已满</translation>
    </message>
</context>
<context>
    <name>errors</name>
    <message>
        <source>The answers to some parts were cut off. Run it again with a larger --max-tokens or --context, or with another model.</source>
        <translation>有些部分的回答被截断了。请调大 --max-tokens 或 --context，或换一个模型后重新运行。</translation>
    </message>
    <message>
        <source>The answer was cut off at a limit of the server&apos;s. Set another --max-tokens, or shorten the prompt.</source>
        <translation>回答因达到服务器的上限而被截断。请调整 --max-tokens，或缩短提示词。</translation>
    </message>
    <message>
        <source>The answer was cut off because the context is full. Raise --context, or set --max-tokens to take only its start.</source>
        <translation>上下文已满，回答被截断了。请调大 --context；如果只需要开头，请设置 --max-tokens。</translation>
    </message>
    <message>
        <source>The answer was cut off before it had the form that was asked for. Raise --max-tokens.</source>
        <translation>回答还未达到要求的格式就被截断了。请调大 --max-tokens。</translation>
    </message>
    <message>
        <source>--chat is empty. Give it `new` or a chat&apos;s id.</source>
        <translation>--chat 为空。请指定 `new` 或对话 ID。</translation>
    </message>
    <message>
        <source>--raw has no place for --system. Put it in the text.</source>
        <translation>--raw 不能与 --system 同用。请把系统提示词写进文本。</translation>
    </message>
    <message>
        <source>This model can&apos;t see pictures. Choose one that has a projector.</source>
        <translation>此模型不能看图。请选择带视觉投影器的模型。</translation>
    </message>
    <message>
        <source>The disk that holds {path} is full. Free some space and try again.</source>
        <translation>{path} 所在的磁盘已满。请释放一些空间后重试。</translation>
    </message>
    <message>
        <source>The drive that holds {path} is missing. Plug it in and try again. If the folder has moved, correct the link or the path that leads to it.</source>
        <translation>找不到 {path} 所在的磁盘。请接上后重试。如果文件夹已移动，请改正指向它的链接或路径。</translation>
    </message>
    <message>
        <source>{path} is longer than the {count} characters that Windows allows. Use a folder with a shorter path, or turn on long paths in Windows&apos; settings.</source>
        <translation>{path} 超过了 Windows 允许的 {count} 个字符。请使用路径较短的文件夹，或在 Windows 设置中启用长路径。</translation>
    </message>
    <message>
        <source>Can&apos;t use {path}: {reason}. Close any program that has it open, and check its permissions.</source>
        <translation>无法使用 {path}：{reason}。请关闭正在使用它的程序，并检查它的权限。</translation>
    </message>
    <message>
        <source>{path} was not found. Check the name, or plug in the drive that holds it.</source>
        <translation>找不到 {path}。请检查名称，或接上它所在的磁盘。</translation>
    </message>
    <message>
        <source>Can&apos;t use {path}: {reason}. Check the path and its permissions.</source>
        <translation>无法使用 {path}：{reason}。请检查路径及其权限。</translation>
    </message>
    <message>
        <source>Inglenook met an unexpected error ({reason}). Try again; if it comes back, report it with the logs in {folder}.</source>
        <translation>Inglenook 遇到意外错误（{reason}）。请重试；如果再次出现，请附上 {folder} 中的日志进行反馈。</translation>
    </message>
    <message>
        <source>A message can have at most {limit:,} characters. Send a part of this one.</source>
        <translation>一条消息最多 {limit:,} 个字符。请只发送其中一部分。</translation>
    </message>
    <message>
        <source>The message is empty. Write something first.</source>
        <translation>消息是空的。请先输入内容。</translation>
    </message>
    <message>
        <source>The message isn&apos;t valid UTF-8 text. Save it as UTF-8 and try again.</source>
        <translation>消息不是有效的 UTF-8 文本。请另存为 UTF-8 后重试。</translation>
    </message>
    <message>
        <source>The engine gave no answer in {count} s. Try again.</source>
        <translation>引擎在 {count} 秒内没有响应。请重试。</translation>
    </message>
    <message>
        <source>Another program stopped the engine. Try again.</source>
        <translation>引擎被其他程序停止了。请重试。</translation>
    </message>
    <message>
        <source>The engine was killed ({name}), which usually means that memory ran out. Try again; if it comes back, close other apps, or use a shorter context or a smaller model.</source>
        <translation>引擎被终止（{name}），通常是因为内存不足。请重试；如果再次出现，请关闭其他应用、缩短上下文或换用更小的模型。</translation>
    </message>
    <message>
        <source>The engine crashed ({name}) because it was built for another processor. Install Inglenook again on this computer.</source>
        <translation>引擎崩溃（{name}），因为它是为另一种处理器编译的。请在这台电脑上重新安装 Inglenook。</translation>
    </message>
    <message>
        <source>The engine stopped ({name}) because the model&apos;s file could no longer be read. Plug in its drive, and try again.</source>
        <translation>无法再读取模型文件，引擎已停止（{name}）。请接上模型所在的磁盘，然后重试。</translation>
    </message>
    <message>
        <source>The engine crashed ({name}). Try again; if it comes back, try another model. The details are in {log}.</source>
        <translation>引擎崩溃（{name}）。请重试；如果再次出现，请换一个模型。详情见 {log}。</translation>
    </message>
    <message>
        <source>This message is too long: it takes {used:,} tokens, and the context holds {size:,} for both it and the answer. Shorten it or raise the context length.</source>
        <translation>这条消息太长：它需要 {used:,} 个 token，而上下文连同回答只能容纳 {size:,} 个。请缩短消息或增大上下文长度。</translation>
    </message>
    <message>
        <source>With the pinned messages and any summary this takes {tokens:,} tokens, and the context holds {size:,}. Unpin one, shorten the text, or raise the context length.</source>
        <translation>加上固定的消息和摘要，共需 {tokens:,} 个 token，而上下文只能容纳 {size:,} 个。请取消固定一条消息、缩短文字，或增大上下文长度。</translation>
    </message>
    <message>
        <source>This answer and its question fill the context of {size} tokens. Raise the context length to continue it.</source>
        <translation>这条回答和它的问题已占满 {size} 个 token 的上下文。请增大上下文长度后再继续。</translation>
    </message>
    <message>
        <source>With its tools and their results this message takes {used:,} tokens, and the context holds {size:,}. Turn some tools off, or raise the context length.</source>
        <translation>连同工具及其结果，这条消息占用 {used:,} 个 token，而上下文只能容纳 {size:,} 个。请关闭一些工具，或增大上下文长度。</translation>
    </message>
    <message>
        <source>With its pictures this message takes {used:,} tokens, and the context holds {size:,}. Send fewer, choose a lower detail, or raise the context length.</source>
        <translation>连同图片，这条消息占用 {used:,} 个 token，而上下文只能容纳 {size:,} 个。请少发几张、降低精细度，或增大上下文长度。</translation>
    </message>
    <message>
        <source>This message is too long: with the system prompt it takes {used} tokens, and the context holds {size}, answer included. Shorten either, or raise the context length.</source>
        <translation>这条消息太长：它和系统提示词共需 {used} 个 token，而上下文连同回答只能容纳 {size} 个。请缩短其中之一，或增大上下文长度。</translation>
    </message>
    <message>
        <source>The model&apos;s numbers overflowed, so it would write only nonsense. Try again; if it comes back, change flash attention under “GPU and memory”, or get another copy of the model.</source>
        <translation>模型的计算结果溢出，继续下去只会写出乱码。请重试；如果再次出现，请在“GPU 与内存”中更改 Flash Attention，或换一份模型文件。</translation>
    </message>
    <message>
        <source>This model can&apos;t run with these load settings ({reason}). Reset the cache types, flash attention and the split mode.</source>
        <translation>此模型无法使用这些加载设置（{reason}）。请重置缓存类型、Flash 注意力和拆分方式。</translation>
    </message>
    <message>
        <source>A context of {size} tokens could not be set up ({reason}). Lower the context length, or close other apps to free memory.</source>
        <translation>无法创建 {size} 个 token 的上下文（{reason}）。请减小上下文长度，或关闭其他应用以释放内存。</translation>
    </message>
    <message>
        <source>This is an embedding model, which can&apos;t chat. Choose another.</source>
        <translation>这是嵌入模型，不能用于对话。请选择其他模型。</translation>
    </message>
    <message>
        <source>The model failed while computing (code {status}). Try again; if it comes back, lower the context length or choose a smaller model.</source>
        <translation>模型计算失败（代码 {status}）。请重试；如果再次出现，请减小上下文长度或换用更小的模型。</translation>
    </message>
    <message>
        <source>{path} is an encoder model, which can&apos;t chat. Choose another.</source>
        <translation>{path} 是编码器模型，不能用于对话。请选择其他模型。</translation>
    </message>
    <message>
        <source>{path} is truncated: its end is missing. Download it again.</source>
        <translation>{path} 不完整：文件末尾缺失。请重新下载。</translation>
    </message>
    <message>
        <source>{path} is GLM-4V, a model for pictures, which can&apos;t be run here yet.</source>
        <translation>{path} 是用于图片的 GLM-4V 模型，目前还无法运行。</translation>
    </message>
    <message>
        <source>{path} is damaged, or is not a chatglm.cpp model. Download it again.</source>
        <translation>{path} 已损坏，或不是 chatglm.cpp 模型。请重新下载。</translation>
    </message>
    <message>
        <source>The metadata overrides don&apos;t suit this model ({reason}). Correct them.</source>
        <translation>元数据覆盖不适用于此模型（{reason}）。请更正。</translation>
    </message>
    <message>
        <source>{path} is a kind of model that this version can&apos;t run ({reason}). Update Inglenook or choose another model.</source>
        <translation>当前版本无法运行 {path} 这类模型（{reason}）。请更新 Inglenook 或选择其他模型。</translation>
    </message>
    <message>
        <source>This model can&apos;t be split by tensor. Split by layer instead.</source>
        <translation>此模型不能按张量拆分。请改为按层拆分。</translation>
    </message>
    <message>
        <source>There was no memory for the model ({reason}). Close other apps, or choose a smaller model.</source>
        <translation>没有足够的内存加载模型（{reason}）。请关闭其他应用，或选择更小的模型。</translation>
    </message>
    <message>
        <source>Ollama keeps this model in a form of its own, which llama.cpp can&apos;t load ({reason}). Download its GGUF version from Hugging Face instead.</source>
        <translation>Ollama 以自有格式保存此模型，llama.cpp 无法加载（{reason}）。请改从 Hugging Face 下载它的 GGUF 版本。</translation>
    </message>
    <message>
        <source>This model can&apos;t use tools. Turn them off, or choose ChatGLM3, GLM-4 or later.</source>
        <translation>此模型无法使用工具。请关闭工具，或选择 ChatGLM3、GLM-4 或更新的模型。</translation>
    </message>
    <message>
        <source>This model&apos;s context can&apos;t be longer than {size}. Lower it.</source>
        <translation>此模型的上下文不能超过 {size}。请调低。</translation>
    </message>
    <message>
        <source>{path} could not be loaded ({reason}). Download it again or choose another model.</source>
        <translation>无法加载 {path}（{reason}）。请重新下载或选择其他模型。</translation>
    </message>
    <message>
        <source>This build of chatglm.cpp gets top-p wrong. Set top-p to 1, or build ours with: python3 run.py --with chatglm</source>
        <translation>这个版本的 chatglm.cpp 对 top-p 的处理有误。请把 top-p 设为 1，或用此命令编译我们的版本：python3 run.py --with chatglm</translation>
    </message>
    <message>
        <source>This model&apos;s chat template failed: {reason}. Start a new chat, or get a newer copy of the model.</source>
        <translation>此模型的对话模板出错：{reason}。请新建对话，或获取该模型的较新版本。</translation>
    </message>
    <message>
        <source>This model&apos;s chat template failed: {reason}. It doesn&apos;t take a plain chat, so choose another model, or give this one another template.</source>
        <translation>此模型的对话模板出错：{reason}。它不支持普通对话，请改用其他模型，或为此模型换一个模板。</translation>
    </message>
    <message>
        <source>it leaves your message out</source>
        <translation>它漏掉了你的消息</translation>
    </message>
    <message>
        <source>Can&apos;t convert to {quant}. Choose one of {choices}.</source>
        <translation>无法转换为 {quant}。请从以下格式中选择：{choices}。</translation>
    </message>
    <message>
        <source>The model&apos;s configuration or tokenizer files are incomplete or damaged ({reason}). Look for a GGUF version of it.</source>
        <translation>模型的配置或分词器文件不完整或已损坏（{reason}）。请查找它的 GGUF 版本。</translation>
    </message>
    <message>
        <source>This is a ChatGLMModel repository, which only its own code can read. Use its “-hf” twin, or a GGUF version.</source>
        <translation>这是 ChatGLMModel 仓库，只有它自带的代码才能读取。请使用带“-hf”的同名仓库，或 GGUF 版本。</translation>
    </message>
    <message>
        <source>This model uses {what}, which can&apos;t be converted: only plain Llama, Mistral, Qwen2, Qwen3, GLM-4, SmolVLM and BERT models can. Look for a GGUF version of it.</source>
        <translation>此模型使用了 {what}，无法转换：只有普通的 Llama、Mistral、Qwen2、Qwen3、GLM-4、SmolVLM 和 BERT 模型可以转换。请找它的 GGUF 版本。</translation>
    </message>
    <message>
        <source>This model uses {what}, which can&apos;t be converted: only plain Llama, Mistral, Qwen2, Qwen3 and GLM-4 models can. Look for a GGUF version of it.</source>
        <translation>此模型使用了 {what}，无法转换：只支持标准的 Llama、Mistral、Qwen2、Qwen3 和 GLM-4 模型。请寻找它的 GGUF 版本。</translation>
    </message>
    <message>
        <source>These weights are stored as {kind}, which can&apos;t be converted. Use the model&apos;s original weights, or a GGUF version.</source>
        <translation>这些权重以 {kind} 格式存储，无法转换。请使用模型的原始权重或 GGUF 版本。</translation>
    </message>
    <message>
        <source>{path} is a {kind}: an encoder or an encoder-decoder model, which can&apos;t chat. Choose a generator.</source>
        <translation>{path} 是 {kind}，属于编码器或编码器-解码器模型，无法对话。请选择生成模型。</translation>
    </message>
    <message>
        <source>{path} has no tokenizer.json. Copy that and tokenizer_config.json into it from the original model.</source>
        <translation>{path} 中没有 tokenizer.json。请从原模型把它和 tokenizer_config.json 复制过来。</translation>
    </message>
    <message>
        <source>{path} is damaged or truncated. Download it again.</source>
        <translation>{path} 已损坏或不完整。请重新下载。</translation>
    </message>
    <message>
        <source>This model&apos;s tokenizer is of a kind that can&apos;t be converted. Look for a GGUF version of it.</source>
        <translation>此模型的分词器类型无法转换。请查找它的 GGUF 版本。</translation>
    </message>
    <message>
        <source>{path} is an add-on, such as an image projector or a LoRA, and not a model. Open the main model file instead.</source>
        <translation>{path} 是附加组件（如图像投影器或 LoRA），不是模型本身。请打开主模型文件。</translation>
    </message>
    <message>
        <source>{path} is not a file. Choose a model&apos;s .gguf file.</source>
        <translation>{path} 不是文件。请选择模型的 .gguf 文件。</translation>
    </message>
    <message>
        <source>{path} has a damaged GGUF header: it claims more entries, or longer ones, than any model has. Download it again.</source>
        <translation>{path} 的 GGUF 文件头已损坏：它声称的条目数量或长度超出了任何模型。请重新下载。</translation>
    </message>
    <message>
        <source>{path} has a damaged or outdated GGUF header. Download it again.</source>
        <translation>{path} 的 GGUF 文件头已损坏或版本过旧。请重新下载。</translation>
    </message>
    <message>
        <source>{path} is empty, so it is not a GGUF model. Download it again.</source>
        <translation>{path} 是空文件，不是 GGUF 模型。请重新下载。</translation>
    </message>
    <message>
        <source>{path} is a Git LFS pointer, not the GGUF model itself. Run `git lfs pull`, or download the file from its page.</source>
        <translation>{path} 是 Git LFS 指针文件，不是 GGUF 模型本身。请运行 `git lfs pull`，或从模型页面下载该文件。</translation>
    </message>
    <message>
        <source>{path} is a web page, not a GGUF model. Use the download link on that page.</source>
        <translation>{path} 是网页，不是 GGUF 模型。请使用该网页上的下载链接。</translation>
    </message>
    <message>
        <source>{path} is not a GGUF model. Choose a .gguf file, or download a model.</source>
        <translation>{path} 不是 GGUF 模型。请选择 .gguf 文件，或下载一个模型。</translation>
    </message>
    <message>
        <source>HF_HUB_OFFLINE forbids downloads. Unset it and try again.</source>
        <translation>HF_HUB_OFFLINE 禁止了下载。请取消该环境变量后重试。</translation>
    </message>
    <message>
        <source>Can&apos;t reach {hub} ({reason}). Check your network connection or proxy and try again; what was downloaded so far is kept.</source>
        <translation>无法连接 {hub}（{reason}）。请检查网络或代理后重试；已下载的部分会保留。</translation>
    </message>
    <message>
        <source>{repo} is gated, and your token for huggingface.co is never sent to {hub}. Unset HF_ENDPOINT, or enter a token for that address in the window.</source>
        <translation>{repo} 需要授权，而你的 huggingface.co 令牌绝不会发送给 {hub}。请取消设置 HF_ENDPOINT，或在窗口中输入该地址专用的令牌。</translation>
    </message>
    <message>
        <source>{repo} is gated, and your access token is never sent to a mirror. Turn the mirror off, or choose an open copy of the model.</source>
        <translation>{repo} 需要授权，而你的访问令牌绝不会发送给镜像站。请停用镜像站，或选择该模型的公开副本。</translation>
    </message>
    <message>
        <source>{repo} is gated: its publisher asks you to accept its terms on huggingface.co. Do that, then give Inglenook an access token from your account there, in the window or as HF_TOKEN.</source>
        <translation>{repo} 需要授权：发布者要求你先在 huggingface.co 上接受其条款。接受后，请在窗口中或通过 HF_TOKEN 提供你账号的访问令牌。</translation>
    </message>
    <message>
        <source>{repo} no longer has that revision. Leave it out to get the latest.</source>
        <translation>{repo} 已没有该版本。不指定版本即可获取最新版。</translation>
    </message>
    <message>
        <source>Your download allowance is used up. See your account on huggingface.co.</source>
        <translation>你的下载额度已用完。请到 huggingface.co 查看你的账户。</translation>
    </message>
    <message>
        <source>{repo} was not found on the hub, or it is private. Check the name; a private repository needs your access token, given in the window or as HF_TOKEN.</source>
        <translation>找不到 {repo}，或它是私有仓库。请检查名称；私有仓库需要在窗口中或通过 HF_TOKEN 提供访问令牌。</translation>
    </message>
    <message>
        <source>The hub is busy or down (HTTP {status}). Try again in a while.</source>
        <translation>Hugging Face 繁忙或暂时不可用（HTTP {status}）。请稍后重试。</translation>
    </message>
    <message>
        <source>The hub refused access to {repo} (HTTP {status}). Your network may block it, or it may need an access token. Choose another model.</source>
        <translation>Hugging Face 拒绝访问 {repo}（HTTP {status}）。可能是你的网络屏蔽了它，也可能需要访问令牌。请选择其他模型。</translation>
    </message>
    <message>
        <source>The hub refused access to {repo} (HTTP {status}). Choose another model, or check your HF_TOKEN and whether your network blocks it.</source>
        <translation>Hugging Face 拒绝访问 {repo}（HTTP {status}）。请选择其他模型，或检查 HF_TOKEN 以及网络是否有限制。</translation>
    </message>
    <message>
        <source>The model folder {folder} isn&apos;t there. Plug in its drive, or choose another folder on the Models page.</source>
        <translation>模型文件夹 {folder} 不存在。请连接它所在的磁盘，或在“模型”页面另选文件夹。</translation>
    </message>
    <message>
        <source>{repo} is being downloaded already. Wait for that to finish.</source>
        <translation>{repo} 已经在下载了。请等待下载完成。</translation>
    </message>
    <message>
        <source>{repo} has neither GGUF nor safetensors weights, only pickles, which are never opened because they can run code. Look for a GGUF version of it.</source>
        <translation>{repo} 没有 GGUF 或 safetensors 权重，只有 pickle 文件；这类文件可能执行代码，因此绝不会被打开。请寻找它的 GGUF 版本。</translation>
    </message>
    <message>
        <source>{repo} has neither GGUF nor safetensors weights. Look for a GGUF version of it.</source>
        <translation>{repo} 中既没有 GGUF 也没有 safetensors 权重。请查找它的 GGUF 版本。</translation>
    </message>
    <message>
        <source>{repo} has no file {name}, or lacks a part of it. Check its page, or choose another.</source>
        <translation>{repo} 中没有文件 {name}，或缺少它的分片。请查看其页面，或另选一个。</translation>
    </message>
    <message>
        <source>{repo} has no {quant} file. Choose one of {choices}.</source>
        <translation>{repo} 中没有 {quant} 文件。请从以下选项中选择：{choices}。</translation>
    </message>
    <message>
        <source>{repo} holds GGML files of an old llama.cpp, which nothing here can run. Look for a GGUF version of it.</source>
        <translation>{repo} 中是旧版 llama.cpp 的 GGML 文件，无法运行。请寻找它的 GGUF 版本。</translation>
    </message>
    <message>
        <source>This repository&apos;s {file} is larger than {size}, the most that Inglenook reads. Look for a GGUF version of the model.</source>
        <translation>该仓库的 {file} 超过了 Inglenook 的读取上限 {size}。请查找该模型的 GGUF 版本。</translation>
    </message>
    <message>
        <source>Its publisher has changed {file}, so it is not the one in our catalog. Choose another model, or find {repo} by its name to take the current version.</source>
        <translation>发布者已更改 {file}，它与我们目录中的不一致。请另选模型，或按名称 {repo} 查找并下载当前版本。</translation>
    </message>
    <message>
        <source>The copy of {file} at {hub} is not the one in our catalog, so it was refused. Choose another model, or download this one from elsewhere.</source>
        <translation>{hub} 上的 {file} 与我们目录中的不一致，已被拒绝。请另选模型，或从别处下载。</translation>
    </message>
    <message>
        <source>{repo} has no file {name}. Check its page, or choose another.</source>
        <translation>{repo} 中没有文件 {name}。请查看其页面，或选择其他文件。</translation>
    </message>
    <message>
        <source>The model {name} was not found. `inglenook models` lists what is installed, and `inglenook pull` downloads more.</source>
        <translation>找不到模型 {name}。`inglenook models` 可列出已安装的模型，`inglenook pull` 可下载更多模型。</translation>
    </message>
    <message>
        <source>{path} is not Inglenook&apos;s file. Delete it in its own app.</source>
        <translation>{path} 不是 Inglenook 的文件。请在它所属的应用中删除。</translation>
    </message>
    <message>
        <source>“{text}” doesn&apos;t name a model. Use owner/repo, owner/repo:QUANT, or the address of its page on huggingface.co.</source>
        <translation>“{text}”不是模型名称。请输入“作者/仓库名”、“作者/仓库名:量化格式”，或它在 huggingface.co 上的网址。</translation>
    </message>
    <message>
        <source>The hub sent more of {file} than the {count:,} bytes that it announced. Download it again.</source>
        <translation>Hugging Face 发来的 {file} 超过了它声明的 {count:,} 字节。请重新下载。</translation>
    </message>
    <message>
        <source>{file} arrived damaged: its checksum is wrong. Download it again.</source>
        <translation>下载的 {file} 已损坏：校验和不符。请重新下载。</translation>
    </message>
    <message>
        <source>There is no chat {id}; it may have been deleted. Choose one from the list (`inglenook chats`).</source>
        <translation>对话 {id} 不存在，可能已被删除。请从列表中选择（`inglenook chats`）。</translation>
    </message>
    <message>
        <source>A newer Inglenook saved the chats in {path}. Update the app to open them.</source>
        <translation>{path} 中的对话由较新版本的 Inglenook 保存。请更新应用后再打开。</translation>
    </message>
    <message>
        <source>The chat history in {path} had to be repaired. Try again.</source>
        <translation>{path} 中的对话历史刚刚经过修复。请重试。</translation>
    </message>
    <message>
        <source>Another program has locked {path}. Close it and try again.</source>
        <translation>{path} 被其他程序锁定。请关闭该程序后重试。</translation>
    </message>
    <message>
        <source>Can&apos;t use the chat history in {path} ({reason}). Check that the disk isn&apos;t full and that you may write there.</source>
        <translation>无法使用 {path} 中的对话记录（{reason}）。请确认磁盘未满，且你有写入权限。</translation>
    </message>
    <message>
        <source>{path} holds no chats in a known format. Choose an export from Inglenook, ChatGPT, Claude, Open WebUI or LM Studio, as JSON or zip.</source>
        <translation>{path} 中没有可识别格式的对话。请选择 Inglenook、ChatGPT、Claude、Open WebUI 或 LM Studio 导出的 JSON 或 zip 文件。</translation>
    </message>
    <message>
        <source>{path} holds no chats in a known format. Choose an export from Inglenook, ChatGPT, Claude, Open WebUI, LM Studio or SillyTavern, as JSON, JSONL or zip.</source>
        <translation>{path} 中没有已知格式的对话。请选择从 Inglenook、ChatGPT、Claude、Open WebUI、LM Studio 或 SillyTavern 导出的 JSON、JSONL 或 zip 文件。</translation>
    </message>
    <message>
        <source>{name} only lists the files of a Claude export. Download {missing} from its export_url there into the same folder, and import again.</source>
        <translation>{name} 只是 Claude 导出文件的清单。请通过其中的 export_url 把 {missing} 下载到同一文件夹，然后重新导入。</translation>
    </message>
    <message>
        <source>The zip file {path} can&apos;t be read ({reason}). Download the export again.</source>
        <translation>无法读取 zip 文件 {path}（{reason}）。请重新下载导出文件。</translation>
    </message>
    <message>
        <source>The zip file {path} can&apos;t be read: it is damaged or has a password. Download the export again.</source>
        <translation>无法读取 zip 文件 {path}：文件已损坏或设有密码。请重新下载导出文件。</translation>
    </message>
    <message>
        <source>{path} unpacks to over {limit} times its size, like a zip bomb. If you trust it, unpack it and import the JSON file.</source>
        <translation>{path} 解压后超过原大小的 {limit} 倍，疑似压缩炸弹。如果你信任它，请自行解压后导入 JSON 文件。</translation>
    </message>
    <message>
        <source>{path} has zips within zips, more than {limit} deep. Unpack it and import the innermost.</source>
        <translation>{path} 中的 zip 嵌套超过 {limit} 层。请自行解压后导入最里层的文件。</translation>
    </message>
    <message>
        <source>{path} is compressed in an unusual way. Unpack it and import the JSON file.</source>
        <translation>{path} 使用了不常见的压缩方式。请自行解压后导入 JSON 文件。</translation>
    </message>
    <message>
        <source>{name} isn&apos;t whole, valid UTF-8 JSON ({reason}). Export the chats again, and import that file as it is.</source>
        <translation>{name} 不是完整有效的 UTF-8 JSON（{reason}）。请重新导出对话，并直接导入该文件。</translation>
    </message>
    <message>
        <source>Not everything could be imported; the causes are above.</source>
        <translation>部分内容未能导入，原因见上文。</translation>
    </message>
    <message>
        <source>This model needs about {needed} of RAM, and {free} is free. Loading it could make the computer crawl. Close other apps, shorten the context, or choose a smaller model.</source>
        <translation>此模型约需 {needed} 内存，而可用内存为 {free}。加载它可能让电脑非常卡顿。请关闭其他应用、缩短上下文，或选择更小的模型。</translation>
    </message>
    <message>
        <source>{path} is not a folder. Name the one that holds config.json.</source>
        <translation>{path} 不是文件夹。请指定含有 config.json 的文件夹。</translation>
    </message>
    <message>
        <source>{problem} Or add --mirror to download from {mirror}.</source>
        <translation>{problem}也可以加上 --mirror，从 {mirror} 下载。</translation>
    </message>
    <message>
        <source>A V cache of type {kind} needs flash attention. Turn that on, or use f16.</source>
        <translation>{kind} 类型的 V 缓存需要 Flash 注意力。请将其开启，或改用 f16。</translation>
    </message>
    <message>
        <source>The split mode tensor needs flash attention. Turn that on, or split by layer.</source>
        <translation>按张量拆分需要 Flash 注意力。请将其开启，或改为按层拆分。</translation>
    </message>
    <message>
        <source>A main GPU counts only while the split mode is none. Choose that too.</source>
        <translation>只有拆分方式为“无”时主 GPU 才起作用。请一并选择。</translation>
    </message>
    <message>
        <source>Device indices and tensor parallelism are for GPUs. Choose CUDA, or clear them.</source>
        <translation>设备编号和张量并行只适用于 GPU。请选择 CUDA，或清除它们。</translation>
    </message>
    <message>
        <source>The micro-batch is larger than the batch. Make it {batch} or less.</source>
        <translation>微批次大于批次。请设为 {batch} 或更小。</translation>
    </message>
    <message>
        <source>A RoPE scale does nothing while RoPE scaling is none. Choose linear or YaRN.</source>
        <translation>RoPE 缩放方式为“无”时，缩放倍数不起作用。请选择线性或 YaRN。</translation>
    </message>
    <message>
        <source>A split between GPUs does nothing while the split mode is none. Clear it, or split by layer.</source>
        <translation>拆分方式为“无”时，GPU 分配比例不起作用。请清空它，或改为按层拆分。</translation>
    </message>
    <message>
        <source>The split between GPUs needs one share for each device in use ({names}). Correct it, or clear it.</source>
        <translation>GPU 分配比例需要为每个使用中的设备（{names}）各给一个数。请更正或清空。</translation>
    </message>
    <message>
        <source>{names} can&apos;t split by row. Split by layer instead.</source>
        <translation>{names} 不支持按行拆分。请改为按层拆分。</translation>
    </message>
    <message>
        <source>There is no main GPU number {main}. Use 0 to {last}.</source>
        <translation>没有编号为 {main} 的主 GPU。请使用 0 到 {last}。</translation>
    </message>
    <message>
        <source>There is no device called {name}. Choose among {choices}.</source>
        <translation>没有名为 {name} 的设备。请从 {choices} 中选择。</translation>
    </message>
    <message>
        <source>{path} is not a LoRA adapter. Choose another file.</source>
        <translation>{path} 不是 LoRA 适配器。请另选文件。</translation>
    </message>
    <message>
        <source>{path} is not a control vector. Choose another file.</source>
        <translation>{path} 不是控制向量。请另选文件。</translation>
    </message>
    <message>
        <source>{path} doesn&apos;t suit this model ({reason}). Remove it, or use the model that it was made for.</source>
        <translation>{path} 不适用于此模型（{reason}）。请移除它，或改用与它配套的模型。</translation>
    </message>
    <message>
        <source>This file is quantised already, and doing it twice costs quality. Start from the F16 file, or allow it: Requantise under Advanced, or --requantize.</source>
        <translation>此文件已经量化过，再次量化会损失质量。请从 F16 文件开始，或在“高级”中开启“重新量化”（命令行为 --requantize）。</translation>
    </message>
    <message>
        <source>The compressed model could not be written. Check that the disk has free space and try again.</source>
        <translation>无法写入压缩后的模型。请确认磁盘有可用空间后重试。</translation>
    </message>
    <message>
        <source>Compressing the model failed ({reason}). Try another quantisation or file.</source>
        <translation>压缩模型失败（{reason}）。请换一种量化或换一个文件。</translation>
    </message>
    <message>
        <source>The worker {address} needs its pairing code. Give the one that it shows, under Workers or with `inglenook pair {address}`.</source>
        <translation>工作节点 {address} 需要配对码。请在“工作节点”中或用 `inglenook pair {address}` 输入它显示的配对码。</translation>
    </message>
    <message>
        <source>Nothing was sent to {address}: it would cross the internet unencrypted. Run `inglenook worker` there and pair with it, or reach it through a tunnel.</source>
        <translation>没有向 {address} 发送任何内容：这些内容会未经加密地穿过互联网。请在那台电脑上运行 `inglenook worker` 并配对，或通过隧道连接。</translation>
    </message>
    <message>
        <source>This build of llama.cpp can&apos;t use workers. Start Inglenook with `python3 run.py`, which builds one that can.</source>
        <translation>当前的 llama.cpp 构建不支持工作节点。请用 `python3 run.py` 启动 Inglenook，它会构建支持的版本。</translation>
    </message>
    <message>
        <source>The worker {address} doesn&apos;t answer as it should. It serves one model at a time, and must be the same version of Inglenook. Check it, or remove it.</source>
        <translation>工作节点 {address} 没有正常响应。它同时只能服务一个模型，且必须是同一版本的 Inglenook。请检查或移除它。</translation>
    </message>
    <message>
        <source>The worker {address} has another pairing code. Give the one that it shows, under Workers or with `inglenook pair {address}`.</source>
        <translation>配对码与工作节点 {address} 的不符。请在“工作节点”中或用 `inglenook pair {address}` 输入它显示的配对码。</translation>
    </message>
    <message>
        <source>What answers at {address} takes no pairing code. Run this version of `inglenook worker` there. If it is a bare RPC server of your own, run `inglenook pair --forget {address}`.</source>
        <translation>{address} 上的程序不接受配对码。请在那里运行当前版本的 `inglenook worker`。如果那是你自己运行的 RPC 服务，请运行 `inglenook pair --forget {address}`。</translation>
    </message>
    <message>
        <source>This template doesn&apos;t work ({reason}). Correct it and save again.</source>
        <translation>此模板无法使用（{reason}）。请更正后再保存。</translation>
    </message>
    <message>
        <source>it leaves the messages out</source>
        <translation>它遗漏了消息内容</translation>
    </message>
    <message>
        <source>The worker {address} can&apos;t be reached ({reason}). Start `inglenook worker` there and check the address and firewall, or remove it.</source>
        <translation>无法连接工作节点 {address}（{reason}）。请在那台电脑上运行 `inglenook worker` 并检查地址和防火墙，或将其移除。</translation>
    </message>
    <message>
        <source>Can&apos;t listen on {address} ({reason}). Choose another port.</source>
        <translation>无法监听 {address}（{reason}）。请换一个端口。</translation>
    </message>
    <message>
        <source>{hub} refused the search (HTTP {status}). Your network or mirror may block searches, or your access token may have expired. You can still paste a model&apos;s name or address.</source>
        <translation>{hub} 拒绝了搜索（HTTP {status}）。可能是你的网络或镜像站不允许搜索，或访问令牌已过期。你仍然可以直接粘贴模型名称或网址。</translation>
    </message>
    <message>
        <source>The hub doesn&apos;t accept this token. Copy it again from your account&apos;s Access Tokens page; it starts with hf_.</source>
        <translation>Hugging Face 不接受此令牌。请从账号的 Access Tokens 页面重新复制；它以 hf_ 开头。</translation>
    </message>
    <message>
        <source>The weights don&apos;t match the model&apos;s configuration ({reason}). Download them again, or look for a GGUF version.</source>
        <translation>权重与模型的配置不符（{reason}）。请重新下载，或寻找 GGUF 版本。</translation>
    </message>
    <message>
        <source>{path} is a folder, or the input itself. Name a new file.</source>
        <translation>{path} 是文件夹或输入文件本身。请指定一个新文件。</translation>
    </message>
    <message>
        <source>{path} is one of Inglenook&apos;s own files. Name another file.</source>
        <translation>{path} 是 Inglenook 自己的文件。请换一个文件名。</translation>
    </message>
    <message>
        <source>{path} is a model. Name another file.</source>
        <translation>{path} 是模型文件。请换一个文件名。</translation>
    </message>
    <message>
        <source>{path} is read-only. Name another file, or allow changes to it.</source>
        <translation>{path} 是只读文件。请换一个文件名，或允许修改该文件。</translation>
    </message>
    <message>
        <source>The disk is too full: this needs {needed} of space in {folder}, and {free} is free. Free some space, or choose a smaller model or another drive.</source>
        <translation>磁盘空间不足：{folder} 需要 {needed}，可用 {free}。请释放空间，或选择更小的模型或其他磁盘。</translation>
    </message>
    <message>
        <source>The model folder can&apos;t move into itself. Choose another place.</source>
        <translation>模型文件夹不能移到它自己里面。请另选位置。</translation>
    </message>
    <message>
        <source>Another file is at {path} already, so nothing was moved. Rename one of the two, or choose another place.</source>
        <translation>{path} 处已有另一个文件，因此没有移动任何内容。请重命名其中一个，或另选位置。</translation>
    </message>
    <message>
        <source>{count} requests are waiting already. Try again shortly.</source>
        <translation>已有 {count} 个请求在等待。请稍后重试。</translation>
    </message>
    <message>
        <source>{name} is not supported. Leave it out.</source>
        <translation>不支持 {name}。请去掉它。</translation>
    </message>
    <message>
        <source>Give a prompt as text, or up to {limit:,} messages, each with a role and with text as its content, and at least one from the user.</source>
        <translation>请提供文本提示词，或最多 {limit:,} 条消息；每条消息都要有角色和文本内容，且至少有一条来自用户。</translation>
    </message>
    <message>
        <source>--tls-key needs --tls-cert. Give both.</source>
        <translation>--tls-key 需要与 --tls-cert 一起使用。请同时提供两者。</translation>
    </message>
    <message>
        <source>Settings are for MODEL. Name one, or leave them out.</source>
        <translation>这些设置是针对 MODEL 的。请指定模型，或去掉设置。</translation>
    </message>
    <message>
        <source>This model&apos;s engine, {engine}, can&apos;t honour {names}. Leave that out, or use a GGUF model.</source>
        <translation>此模型的引擎 {engine} 不支持 {names}。请去掉它，或改用 GGUF 模型。</translation>
    </message>
    <message>
        <source>On CUDA, CTranslate2&apos;s top-p needs a top-k from 1 to {most}. Set one, or set top-p to 1.</source>
        <translation>在 CUDA 上，CTranslate2 的 top-p 要求 top-k 在 1 到 {most} 之间。请设置 top-k，或把 top-p 设为 1。</translation>
    </message>
    <message>
        <source>CTranslate2 could not load this model ({reason}). Check its device and compute type, or convert it again.</source>
        <translation>CTranslate2 无法加载此模型（{reason}）。请检查设备和计算类型，或重新转换。</translation>
    </message>
    <message>
        <source>These token ids aren&apos;t this model&apos;s. Send the text itself; in LangChain, set check_embedding_ctx_length=False.</source>
        <translation>这些 token ID 不属于此模型。请直接发送文本；在 LangChain 中请设置 check_embedding_ctx_length=False。</translation>
    </message>
    <message>
        <source>A text takes {used} tokens, and the model reads {size}. Split it.</source>
        <translation>有一段文本长 {used} 个 token，而模型最多读取 {size} 个。请拆分。</translation>
    </message>
    <message>
        <source>This model needs the engine {engine}, which isn&apos;t installed. Add it with: python3 run.py --with {extra}</source>
        <translation>此模型需要 {engine} 引擎，但尚未安装。请运行：python3 run.py --with {extra}</translation>
    </message>
    <message>
        <source>{host} didn&apos;t list its models within {time}. Check the address, and try again.</source>
        <translation>{host} 没有在 {time}内列出模型。请检查地址后重试。</translation>
    </message>
    <message>
        <source>{host} has no list of models at this address (HTTP {status}). Check the address, which usually ends in /v1, or add #NAME to it, with the name of a model.</source>
        <translation>{host} 在此地址没有模型列表（HTTP {status}）。请检查地址（通常以 /v1 结尾），或在地址后加上 #模型名称。</translation>
    </message>
    <message>
        <source>{host} doesn&apos;t answer as an OpenAI-compatible server does. Check the address; it usually ends in /v1.</source>
        <translation>{host} 的响应不符合 OpenAI API。请检查地址，它通常以 /v1 结尾。</translation>
    </message>
    <message>
        <source>{host} refused a request without an API key. The key in {variable} was not given for this address, so it was not sent. If it is this server&apos;s, run `inglenook models --server {address} --key-variable {variable}`. It said: {text}</source>
        <translation>{host} 拒绝了不带 API 密钥的请求。{variable} 中的密钥不是为这个地址提供的，所以没有发送。如果它就是这台服务器的密钥，请运行 `inglenook models --server {address} --key-variable {variable}`。服务器的回复：{text}</translation>
    </message>
    <message>
        <source>{host} asks for an API key, and none was given for this address. Add the server again with its key: in the window, or with `inglenook models --server {address} --key-variable NAME`. It said: {text}</source>
        <translation>{host} 需要 API 密钥，但尚未为此地址提供。请带上密钥重新添加该服务器：可在窗口中添加，或运行 `inglenook models --server {address} --key-variable NAME`。服务器的回复：{text}</translation>
    </message>
    <message>
        <source>{host} refused the API key: {text} Check the key.</source>
        <translation>{host} 拒绝了 API 密钥：{text} 请检查密钥。</translation>
    </message>
    <message>
        <source>{host} answered with an error (HTTP {status}): {text}</source>
        <translation>{host} 返回了错误（HTTP {status}）：{text}</translation>
    </message>
    <message>
        <source>{host} answered with an error: {text}</source>
        <translation>{host} 返回了错误：{text}</translation>
    </message>
    <message>
        <source>{host} said nothing for {time}. Try again, or raise the timeout in the model&apos;s settings.</source>
        <translation>{host} 已有 {time}没有响应。请重试，或在模型设置中调高超时时间。</translation>
    </message>
    <message>
        <source>The connection to {host} failed ({reason}). Check that the server is running and the address is right.</source>
        <translation>与 {host} 的连接失败（{reason}）。请确认服务器正在运行且地址正确。</translation>
    </message>
    <message>
        <source>A server&apos;s address can&apos;t hold a key or a password. Give the key apart from it: in the window, or as INGLENOOK_API_KEY.</source>
        <translation>服务器地址中不能包含密钥或密码。请在窗口中或通过 INGLENOOK_API_KEY 单独提供密钥。</translation>
    </message>
    <message>
        <source>That is not a server&apos;s address. Use http://HOST:PORT/v1.</source>
        <translation>这不是服务器地址。请使用 http://主机:端口/v1 的形式。</translation>
    </message>
    <message>
        <source>The API key holds a space or an unusual character. Copy it again.</source>
        <translation>API 密钥中含有空格或异常字符。请重新复制。</translation>
    </message>
    <message>
        <source>The key can&apos;t be kept: the system&apos;s keyring is locked or missing, or doesn&apos;t store keys safely. Unlock it, or put the key in an environment variable and enter that variable&apos;s name, such as $MY_KEY.</source>
        <translation>无法保存密钥：系统钥匙串已锁定、不存在，或不能安全地存放密钥。请解锁，或把密钥放入环境变量并输入变量名，例如 $MY_KEY。</translation>
    </message>
    <message>
        <source>The system&apos;s keyring is locked or missing. Unlock it, or put the key in an environment variable and enter that variable&apos;s name, such as $MY_KEY.</source>
        <translation>系统钥匙串已锁定或不存在。请解锁，或把密钥放入环境变量并输入变量名，例如 $MY_KEY。</translation>
    </message>
    <message>
        <source>The answer from {host} was cut off at {count:,} characters, the most that Inglenook takes. Ask for less at a time.</source>
        <translation>{host} 的回答已在 {count:,} 个字符处截断，这是 Inglenook 的接收上限。请每次少要一些内容。</translation>
    </message>
    <message>
        <source>{host} broke off in the middle of the answer. Try again.</source>
        <translation>{host} 在回答中途断开了。请重试。</translation>
    </message>
    <message>
        <source>{host} cut the answer short, and gave the reason “{reason}”. Try again, or ask in other words.</source>
        <translation>{host} 中断了回答，给出的原因是“{reason}”。请重试，或换一种问法。</translation>
    </message>
    <message>
        <source>Name one of this server&apos;s models after a #: {names}</source>
        <translation>请在 # 后指定此服务器的一个模型：{names}</translation>
    </message>
    <message>
        <source>No environment variable of that name holds a key. Set it before you start Inglenook, or check the name.</source>
        <translation>该名称的环境变量中没有密钥。请在启动 Inglenook 之前设置它，或检查名称。</translation>
    </message>
    <message>
        <source>{host} lists more than {count:,} models, the most that Inglenook takes. Name one after a # in its address, on the command line.</source>
        <translation>{host} 列出的模型超过了 Inglenook 的上限 {count:,} 个。请在命令行中，于地址的 # 之后指定一个模型。</translation>
    </message>
    <message>
        <source>Can&apos;t use the certificate {path} ({reason}). Give it and its private key as PEM files, with --tls-cert and --tls-key.</source>
        <translation>无法使用证书 {path}（{reason}）。请用 --tls-cert 和 --tls-key 提供 PEM 格式的证书及其私钥。</translation>
    </message>
    <message>
        <source>Other computers could reach {host}, so it needs an API key. Set {variable}, or give --api-key.</source>
        <translation>其他电脑可以访问 {host}，因此需要 API 密钥。请设置 {variable}，或使用 --api-key。</translation>
    </message>
    <message>
        <source>{host} is a public address, so the key must not travel in clear. Give --tls-cert and --tls-key, or use a tunnel.</source>
        <translation>{host} 是公网地址，密钥不能以明文传输。请提供 --tls-cert 和 --tls-key，或使用隧道。</translation>
    </message>
    <message>
        <source>{path} can&apos;t draft for this model, because its vocabulary is another. Choose a small model of the same family, or none.</source>
        <translation>{path} 的词表不同，不能为此模型起草。请选择同一系列的小模型，或留空。</translation>
    </message>
    <message>
        <source>There is too little free memory to measure. Close other apps.</source>
        <translation>可用内存太少，无法测量。请关闭其他应用。</translation>
    </message>
    <message>
        <source>No passage of the files matches the question. Ask with words that they use.</source>
        <translation>文件中没有与问题相关的段落。请用文件里出现的词语来提问。</translation>
    </message>
    <message>
        <source>Work that goes part by part can&apos;t take a picture. Send it in a message of its own.</source>
        <translation>逐段处理时不能带图片。请单独发一条消息。</translation>
    </message>
    <message>
        <source>Work that goes part by part has one answer at a time.</source>
        <translation>逐段处理时一次只能生成一个回答。</translation>
    </message>
    <message>
        <source>Reading {path} crashed. Save it again from its own app.</source>
        <translation>读取 {path} 时崩溃了。请在原来的应用中重新保存。</translation>
    </message>
    <message>
        <source>This line is longer than {limit} MB. Shorten it.</source>
        <translation>这一行超过了 {limit} MB，请缩短。</translation>
    </message>
    <message>
        <source>{path} is a JSON list of over {limit} MB. Save it with one item on each line.</source>
        <translation>{path} 是超过 {limit} MB 的 JSON 列表。请改存为每行一项。</translation>
    </message>
    <message>
        <source>{path} is a JSON list of over {limit:,} values. Save it with one item on each line.</source>
        <translation>{path} 是一个含有超过 {limit:,} 个值的 JSON 列表。请改为每行一项后保存。</translation>
    </message>
    <message>
        <source>{path} has no column called “prompt”. Give that name to the column of questions.</source>
        <translation>{path} 中没有名为“prompt”的列。请把问题所在的列改成这个名字。</translation>
    </message>
    <message>
        <source>This row has more cells than the header. Put quotes around text with a separator.</source>
        <translation>这一行的单元格比表头多。请给含有分隔符的文字加上引号。</translation>
    </message>
    <message>
        <source>{path} can&apos;t be read ({reason}). Save it again as UTF-8.</source>
        <translation>无法读取 {path}（{reason}）。请另存为 UTF-8。</translation>
    </message>
    <message>
        <source>{path} can&apos;t be read as a table ({reason}). Look for a quotation mark that isn&apos;t closed, or save it again from a spreadsheet.</source>
        <translation>无法将 {path} 读取为表格（{reason}）。请检查是否有未闭合的引号，或用电子表格软件重新保存。</translation>
    </message>
    <message>
        <source>This is not UTF-8 text. Save the file as UTF-8.</source>
        <translation>这不是 UTF-8 文本。请将文件另存为 UTF-8。</translation>
    </message>
    <message>
        <source>This is not a JSON object. Correct the line.</source>
        <translation>这不是 JSON 对象，请修正这一行。</translation>
    </message>
    <message>
        <source>A number in this line is too large. Put it in quotes.</source>
        <translation>这一行中有个数字过大。请给它加上引号。</translation>
    </message>
    <message>
        <source>This chat&apos;s last answer was not cut short, so there is nothing to resume.</source>
        <translation>此对话的最后一条回答并未中断，无需继续。</translation>
    </message>
    <message>
        <source>{path} is larger than {limit} MB. Attach a part of it.</source>
        <translation>{path} 超过了 {limit} MB。请只添加其中一部分。</translation>
    </message>
    <message>
        <source>Reading {path} takes longer than its limit of {limit} s. Attach a part of it.</source>
        <translation>读取 {path} 的时间超过了 {limit} 秒的上限。请只添加其中一部分。</translation>
    </message>
    <message>
        <source>{path} is nested too deeply. Save it again from its own app.</source>
        <translation>{path} 嵌套层级过深。请在原来的应用中重新保存。</translation>
    </message>
    <message>
        <source>{path} is encrypted. Save a copy without the password, and attach that.</source>
        <translation>{path} 已加密。请另存一份不带密码的副本再添加。</translation>
    </message>
    <message>
        <source>{path} has more than {limit:,} pages. Attach a part of it.</source>
        <translation>{path} 超过了 {limit:,} 页。请只添加其中一部分。</translation>
    </message>
    <message>
        <source>Reading {path} takes more than {limit:,} MB of memory. Attach a part of it.</source>
        <translation>读取 {path} 需要超过 {limit:,} MB 内存。请只添加其中一部分。</translation>
    </message>
    <message>
        <source>{path} holds more than {limit:,} characters. Attach a part of it.</source>
        <translation>{path} 超过了 {limit:,} 个字符。请只添加其中一部分。</translation>
    </message>
    <message>
        <source>{path} is not text. Attach text, code, CSV, PDF, Word, Excel or PowerPoint.</source>
        <translation>{path} 不是文本。可以添加文本、代码、CSV、PDF、Word、Excel 或 PowerPoint 文件。</translation>
    </message>
    <message>
        <source>{name} is not an encoding. Use one such as gb18030, big5, cp1252 or utf-16.</source>
        <translation>{name} 不是有效的编码。可用的如 gb18030、big5、cp1252 或 utf-16。</translation>
    </message>
    <message>
        <source>{path} is not {name} text. Name its encoding, or save it as UTF-8.</source>
        <translation>{path} 不是 {name} 文本。请指定它的编码，或另存为 UTF-8。</translation>
    </message>
    <message>
        <source>{path} is a picture, and only text can be read. Type or paste what it says.</source>
        <translation>{path} 是图片，而目前只能读取文字。请输入或粘贴其中的内容。</translation>
    </message>
    <message>
        <source>{path} is a picture, and only text can be read here.</source>
        <translation>{path} 是图片，这里只能读取文字。</translation>
    </message>
    <message>
        <source>{path} is in an old Office format. Save it as .docx, .xlsx or .pptx.</source>
        <translation>{path} 是旧版 Office 格式。请另存为 .docx、.xlsx 或 .pptx。</translation>
    </message>
    <message>
        <source>{path} is a binary workbook. Save it as .xlsx.</source>
        <translation>{path} 是二进制工作簿。请另存为 .xlsx。</translation>
    </message>
    <message>
        <source>{path} is an XFA form. Print it to a new PDF, and attach that.</source>
        <translation>{path} 是 XFA 表单。请先打印为新的 PDF，再添加该文件。</translation>
    </message>
    <message>
        <source>{path} holds only pictures of pages, as a scan does. Run it through OCR first.</source>
        <translation>{path} 只含页面图片，可能是扫描件。请先进行文字识别（OCR）。</translation>
    </message>
    <message>
        <source>{path} holds no text. Choose another file.</source>
        <translation>{path} 中没有文字。请选择其他文件。</translation>
    </message>
    <message>
        <source>No line could be answered. The first failed with this: {problem}</source>
        <translation>没有一行得到回答。第一行失败的原因是：{problem}</translation>
    </message>
    <message>
        <source>{path} is damaged ({reason}). Save it again from its own app.</source>
        <translation>{path} 已损坏（{reason}）。请在原来的应用中重新保存。</translation>
    </message>
    <message>
        <source>{path} holds more than {limit:,} paragraphs, cells or other parts. Attach a part of it.</source>
        <translation>{path} 中的段落、单元格等元素超过了 {limit:,} 个。请只添加其中一部分。</translation>
    </message>
    <message>
        <source>{path} unpacks to more than {limit} MB. Attach a part of it, or a PDF of it.</source>
        <translation>{path} 解压后超过 {limit} MB。请只添加其中一部分，或先导出为 PDF。</translation>
    </message>
    <message>
        <source>{path} is an archive. Unpack it, and attach the files in it.</source>
        <translation>{path} 是压缩包。请解压后添加其中的文件。</translation>
    </message>
    <message>
        <source>The start of this answer doesn&apos;t fit the steering. Change either.</source>
        <translation>这条回答的开头不符合引导设置。请修改其中之一。</translation>
    </message>
    <message>
        <source>“{text}” must be included, but {label} forbids it. Change either.</source>
        <translation>“{text}”必须出现，却被“{label}”禁止。请修改其中之一。</translation>
    </message>
    <message>
        <source>What must be included takes {needed} tokens, and the answer may have {limit}. Raise Max tokens, or include less.</source>
        <translation>必须包含的内容需要 {needed} 个 token，而回答最多只有 {limit} 个。请调高最大 token 数，或减少必须包含的内容。</translation>
    </message>
    <message>
        <source>{one} and {other} can&apos;t both hold. Change either.</source>
        <translation>“{one}”和“{other}”无法同时满足。请修改其中之一。</translation>
    </message>
    <message>
        <source>This model has no token {id}. Correct the logit bias.</source>
        <translation>此模型没有编号为 {id} 的 token。请修正 logit 偏置。</translation>
    </message>
    <message>
        <source>No answer can meet all of the steering. Loosen it, and try again.</source>
        <translation>没有任何回答能满足全部引导设置。请放宽设置后重试。</translation>
    </message>
    <message>
        <source>about 50,000 parts, once references and repetitions are written out</source>
        <translation>展开引用和重复后约 50,000 个部分</translation>
    </message>
    <message>
        <source>50,000 ways to go on from one place</source>
        <translation>同一位置有 50,000 种接续方式</translation>
    </message>
    <message>
        <source>a few seconds of work for one token</source>
        <translation>每个 token 计算几秒钟</translation>
    </message>
    <message>
        <source>{label} is too intricate to follow: the limit is {limit}. Make it simpler, or split it up.</source>
        <translation>“{label}”过于复杂，无法遵循：上限是{limit}。请简化或拆分。</translation>
    </message>
    <message>
        <source>{label} can&apos;t be used: {problem} Correct it, or clear it.</source>
        <translation>无法使用“{label}”：{problem} 请修正或清空。</translation>
    </message>
    <message>
        <source>The answer can&apos;t go on in a way that meets all of the steering. Loosen it, and try again.</source>
        <translation>回答无法在满足全部引导设置的前提下继续。请放宽设置后重试。</translation>
    </message>
    <message>
        <source>it builds text or numbers of an absurd size</source>
        <translation>它生成的文本或数字大得离谱</translation>
    </message>
    <message>
        <source>it is far longer than any real one</source>
        <translation>它比任何真实的模板都长得多</translation>
    </message>
    <message>
        <source>it reaches for Python&apos;s internals</source>
        <translation>它试图访问 Python 的内部对象</translation>
    </message>
    <message>
        <source>it loops without end</source>
        <translation>它陷入了无限循环</translation>
    </message>
    <message>
        <source>This answer lost its place in a repair. Copy it to keep it.</source>
        <translation>修复对话历史时，这条回答的位置已丢失。如需保留，请复制它。</translation>
    </message>
    <message>
        <source>The hub gave no answer in {count} s. Check your network connection or proxy, and try again.</source>
        <translation>Hugging Face 在 {count} 秒内没有响应。请检查网络连接或代理，然后重试。</translation>
    </message>
    <message>
        <source>--key-variable needs --server.</source>
        <translation>--key-variable 需要与 --server 一起使用。</translation>
    </message>
    <message>
        <source>No pairing code is kept for {address}. Check the address.</source>
        <translation>没有保存 {address} 的配对码。请检查地址。</translation>
    </message>
    <message>
        <source>Another job is writing {path}. Wait for it to end, or name another file.</source>
        <translation>另一项任务正在写入 {path}。请等它结束，或换一个文件名。</translation>
    </message>
    <message>
        <source>Your key was not sent to {host}: over http:// it would cross the internet unencrypted. Use the https:// address, or the IP address if it is on your own network.</source>
        <translation>你的密钥没有发送给 {host}：使用 http:// 会让它以明文经过互联网。请改用 https:// 地址；如果服务器在你自己的网络中，也可以使用其 IP 地址。</translation>
    </message>
    <message>
        <source>{path} is copy-protected. Attach a copy that isn&apos;t.</source>
        <translation>{path} 带有版权保护。请添加不带保护的副本。</translation>
    </message>
    <message>
        <source>{path} didn&apos;t end within {limit} s. Save it to a file, and attach that.</source>
        <translation>{path} 在 {limit} 秒内没有结束。请先保存为文件，再添加该文件。</translation>
    </message>
    <message>
        <source>A pairing code has five groups of five letters and digits. Copy it from where `inglenook worker` shows it.</source>
        <translation>配对码共五组，每组五个字母或数字。请从 `inglenook worker` 的输出中复制。</translation>
    </message>
    <message>
        <source>{host} kept the connection open, but sent no text for {time}. Try again, or raise the timeout in the model&apos;s settings.</source>
        <translation>{host} 保持着连接，但已有 {time}没有发来文字。请重试，或在模型设置中调高超时时间。</translation>
    </message>
    <message>
        <source>{host} had not finished after {time}. Try again, or raise the timeout in the model&apos;s settings.</source>
        <translation>{host} 在 {time}后仍未答完。请重试，或在模型设置中调高超时时间。</translation>
    </message>
    <message>
        <source>{host} sent more than {size}, which is too much for a reply. Check the address and the server.</source>
        <translation>{host} 发来的数据超过 {size}，不像是正常的回复。请检查地址和服务器。</translation>
    </message>
    <message>
        <source>No answer came from {host}: it ended with no text. Try again, or raise Max tokens.</source>
        <translation>{host} 没有给出回答：结束时没有任何文字。请重试，或调高“回答长度上限”。</translation>
    </message>
    <message>
        <source>“{label}” in this chat&apos;s settings can&apos;t be used as it is. Correct it, or reset it.</source>
        <translation>对话设置中的“{label}”目前无法使用。请修改或重置。</translation>
    </message>
    <message>
        <source>{path} is not a catalog ({reason}). Mend it, or unset INGLENOOK_CATALOG.</source>
        <translation>{path} 不是模型目录（{reason}）。请修正该文件，或取消设置 INGLENOOK_CATALOG。</translation>
    </message>
    <message>
        <source>The hub&apos;s listing is larger than {size}, the most that Inglenook reads. Choose another repository.</source>
        <translation>Hugging Face 返回的列表超过了 Inglenook 的读取上限 {size}。请另选仓库。</translation>
    </message>
    <message>
        <source>A search can have {count:,} characters at most. Shorten it.</source>
        <translation>搜索内容最多 {count:,} 个字符，请缩短。</translation>
    </message>
    <message>
        <source>The answer doesn&apos;t fit the JSON Schema ({problem}). Try again, or make that part of the schema simpler.</source>
        <translation>回答不符合 JSON Schema（{problem}）。请重试，或简化 Schema 的这一部分。</translation>
    </message>
    <message>
        <source>The mirror&apos;s copy of {file} is not the one in our catalog, so it was not downloaded. Choose another model, or find this one by its name, {repo}, to take the mirror&apos;s word for it.</source>
        <translation>镜像站上的 {file} 与我们目录中的不一致，因此没有下载。请另选模型；如果信任镜像站，也可以按名称 {repo} 查找并下载。</translation>
    </message>
    <message>
        <source>The answer was left unread for too long. Ask again.</source>
        <translation>回答太久没有被读取。请重新提问。</translation>
    </message>
    <message>
        <source>A raw prompt can&apos;t hold a picture. Send it in a chat instead.</source>
        <translation>原始提示词不能包含图片。请改在对话中发送。</translation>
    </message>
    <message>
        <source>{path} holds no text file or document that isn&apos;t hidden or ignored by git. Choose another folder, or attach its files themselves.</source>
        <translation>除了隐藏或被 git 忽略的文件，{path} 中没有文本或文档。请另选文件夹，或直接添加其中的文件。</translation>
    </message>
    <message>
        <source>{path} holds no preset, or is damaged. Choose presets from Inglenook or LM Studio, or a character card as PNG or JSON. Editing or sending a card as a picture can remove its text.</source>
        <translation>{path} 中没有预设，或文件已损坏。请选择 Inglenook 或 LM Studio 的预设，或 PNG、JSON 格式的角色卡。角色卡经过编辑或作为图片发送后，其中的文字可能丢失。</translation>
    </message>
    <message>
        <source>{path} is too large for a preset, whose limit is {limit} MB.</source>
        <translation>{path} 太大了，预设文件的上限是 {limit} MB。</translation>
    </message>
    <message>
        <source>“{name}” has a system prompt that is too long, or isn&apos;t text. Shorten or correct it.</source>
        <translation>“{name}”的系统提示词过长或不是文本。请缩短或更正。</translation>
    </message>
    <message>
        <source>The model wrote nothing. Try again, or word the instruction otherwise.</source>
        <translation>模型没有写出内容。请重试，或换个说法。</translation>
    </message>
    <message>
        <source>The model didn&apos;t finish the new passage. Try again, or select a shorter one.</source>
        <translation>模型没有写完新的段落。请重试，或选短一些的文字。</translation>
    </message>
    <message>
        <source>The model wrote no summary. Try again, or choose another model.</source>
        <translation>模型没有写出摘要。请重试，或换一个模型。</translation>
    </message>
    <message>
        <source>JSON holds whole chats. Use --format md or html with --answers-only.</source>
        <translation>JSON 保存的是完整对话。使用 --answers-only 时，请选 --format md 或 html。</translation>
    </message>
    <message>
        <source>“{path}” is neither a file nor a folder. Name one.</source>
        <translation>“{path}”既不是文件也不是文件夹。请指定文件或文件夹。</translation>
    </message>
    <message>
        <source>A query is longer than 1 MB. Shorten it.</source>
        <translation>有一条查询超过了 1 MB。请缩短它。</translation>
    </message>
    <message>
        <source>{path} holds more than {limit:,} files and folders. Attach a folder within it, or list the others in its .gitignore.</source>
        <translation>{path} 中的文件和文件夹超过 {limit:,} 个。请添加其中的子文件夹，或把不需要的写入 .gitignore。</translation>
    </message>
    <message>
        <source>{path} has more than {limit} million pixels. Attach a smaller copy.</source>
        <translation>{path} 超过 {limit} 百万像素。请添加缩小后的副本。</translation>
    </message>
    <message>
        <source>{path} is damaged, or no picture of a known kind. Save it again as PNG or JPEG.</source>
        <translation>{path} 已损坏，或不是支持的图片格式。请另存为 PNG 或 JPEG。</translation>
    </message>
    <message>
        <source>{path} has more than {limit} scanned pages. Attach a part of it, or run it through OCR first.</source>
        <translation>{path} 的扫描页超过 {limit} 页。请只添加一部分，或先进行文字识别（OCR）。</translation>
    </message>
    <message>
        <source>The picture {name} is missing or damaged. Attach it again.</source>
        <translation>图片 {name} 已丢失或损坏。请重新添加。</translation>
    </message>
    <message>
        <source>{path} is not a projector for pictures. Choose an mmproj file.</source>
        <translation>{path} 不是用于图片的视觉投影器。请选择 mmproj 文件。</translation>
    </message>
    <message>
        <source>The projector {path} doesn&apos;t suit this model ({reason}). Choose the mmproj file that was published with the model.</source>
        <translation>视觉投影器 {path} 与此模型不匹配（{reason}）。请选择随模型一起发布的 mmproj 文件。</translation>
    </message>
    <message>
        <source>The model can&apos;t finish this tool call. Try again, or change the tool.</source>
        <translation>模型无法完成这次工具调用。请重试，或修改该工具。</translation>
    </message>
    <message>
        <source>a schema is too complex</source>
        <translation>某个 Schema 过于复杂</translation>
    </message>
    <message>
        <source>The picture could not be encoded ({reason}). Choose a lower detail, or close other apps to free memory.</source>
        <translation>无法对图片编码（{reason}）。请降低精细度，或关闭其他应用以释放内存。</translation>
    </message>
    <message>
        <source>This model can&apos;t take a picture of {width} × {height} pixels. Crop it.</source>
        <translation>此模型无法处理 {width} × {height} 像素的图片。请先裁剪。</translation>
    </message>
    <message>
        <source>it lacks the tokens that mark a picture</source>
        <translation>模型缺少标记图片的 token</translation>
    </message>
    <message>
        <source>These tools can&apos;t be offered to this model ({reason}). Turn some of them off.</source>
        <translation>无法向此模型提供这些工具（{reason}）。请关闭其中一些。</translation>
    </message>
    <message>
        <source>This build of llama.cpp can&apos;t make tool calls. Use Inglenook&apos;s installer, or build ours with: python3 run.py</source>
        <translation>此 llama.cpp 构建无法调用工具。请使用 Inglenook 的安装程序，或用以下命令构建我们的版本：python3 run.py</translation>
    </message>
    <message>
        <source>The model had to call a tool, but didn&apos;t. Try again, or use a GGUF model.</source>
        <translation>模型必须调用工具，却没有调用。请重试，或改用 GGUF 模型。</translation>
    </message>
    <message>
        <source>At most {limit:,} tools can be offered. Turn some of them off.</source>
        <translation>最多只能提供 {limit:,} 个工具。请关闭其中一些。</translation>
    </message>
    <message>
        <source>“{name}” can&apos;t be a tool&apos;s name. Give each tool its own, of up to 128 letters, digits and _ - . / : signs.</source>
        <translation>“{name}”不能用作工具名称。每个工具的名称须各不相同，最多 128 个字母、数字或 _ - . / : 符号。</translation>
    </message>
    <message>
        <source>The parameters of the tool “{name}” must be a JSON Schema of an object.</source>
        <translation>工具“{name}”的参数必须是描述对象的 JSON Schema。</translation>
    </message>
    <message>
        <source>The tool that must be called isn&apos;t offered. Add it to the tools.</source>
        <translation>必须调用的工具未被提供。请把它加入工具列表。</translation>
    </message>
    <message>
        <source>A raw prompt can&apos;t offer tools. Leave out either.</source>
        <translation>原始提示词不能提供工具。请去掉其中一项。</translation>
    </message>
    <message>
        <source>Files that couldn&apos;t be attached: {count:,}</source>
        <translation>有 {count:,} 个文件无法添加</translation>
    </message>
    <message>
        <source>This model can&apos;t see pictures. Choose {name}, which is installed and can.</source>
        <translation>此模型不能看图。请选择已安装且能看图的 {name}。</translation>
    </message>
    <message>
        <source>{name} can&apos;t see pictures without its projector. Download that on the Models page, or with `inglenook pull {id}`.</source>
        <translation>{name} 缺少视觉投影器，不能看图。请在“模型”页面下载，或运行 `inglenook pull {id}`。</translation>
    </message>
    <message>
        <source>This model can&apos;t see pictures. {name} can: download it on the Models page, or with `inglenook pull {id}`.</source>
        <translation>此模型不能看图。{name} 可以：请在“模型”页面下载，或运行 `inglenook pull {id}`。</translation>
    </message>
    <message>
        <source>This model&apos;s chat template leaves out the picture {name}. Start a new chat with it, or choose another model.</source>
        <translation>此模型的对话模板会漏掉图片 {name}。请用它新建一个对话，或换一个模型。</translation>
    </message>
    <message>
        <source>This model can&apos;t use tools: its chat template has no format for them. Turn the tools off, or choose a model that is marked as using tools, such as Qwen3.5.</source>
        <translation>此模型无法使用工具：它的对话模板没有工具调用格式。请关闭工具，或选择标有“可使用工具”的模型，例如 Qwen3.5。</translation>
    </message>
    <message>
        <source>{name} is not an embedding model. Choose one, such as {suggested}.</source>
        <translation>{name} 不是嵌入模型。请选择一个嵌入模型，例如 {suggested}。</translation>
    </message>
    <message>
        <source>The project&apos;s index was damaged, or made by another version, and has been cleared. Update the project to build it again.</source>
        <translation>项目的索引已损坏或由其他版本生成，现已清空。请更新项目以重建索引。</translation>
    </message>
    <message>
        <source>A project needs a name of 1 to {limit} characters.</source>
        <translation>项目名称须为 1 到 {limit} 个字符。</translation>
    </message>
    <message>
        <source>There is a project named “{name}” already. Choose another name.</source>
        <translation>已有名为“{name}”的项目。请换一个名称。</translation>
    </message>
    <message>
        <source>There is no project named “{name}”. Choose one from the list (`inglenook project list`).</source>
        <translation>没有名为“{name}”的项目。请从列表中选择（`inglenook project list`）。</translation>
    </message>
    <message>
        <source>The model went on calling tools instead of answering. Continue, or try another model.</source>
        <translation>模型一直在调用工具而没有作答。请继续，或换一个模型。</translation>
    </message>
    <message>
        <source>This file has been moved or deleted, or is on a drive that isn&apos;t here.</source>
        <translation>此文件已被移动或删除，或位于未连接的磁盘上。</translation>
    </message>
    <message>
        <source>This file has changed since, and no longer holds the passage.</source>
        <translation>此文件后来有改动，已不包含该段落。</translation>
    </message>
    <message>
        <source>This page couldn&apos;t be drawn. The file may have changed since.</source>
        <translation>无法绘制这一页。文件可能已有改动。</translation>
    </message>
    <message>
        <source>Choose one of {names}. SearXNG needs --address.</source>
        <translation>请从 {names} 中选择。SearXNG 需要 --address。</translation>
    </message>
    <message>
        <source>There is no write to undo, or its file has changed. For a chat&apos;s, add --chat.</source>
        <translation>没有可撤销的写入，或该文件已有改动。要撤销某个对话中的写入，请加上 --chat。</translation>
    </message>
    <message>
        <source>--exact-quotes needs a project with files. Add --project.</source>
        <translation>--exact-quotes 需要一个含有文件的项目。请加上 --project。</translation>
    </message>
    <message>
        <source>“{name}” is there twice. Rename or remove one.</source>
        <translation>“{name}”出现了两次。请重命名或移除其中一个。</translation>
    </message>
    <message>
        <source>Other computers could reach the server, so set an API key first.</source>
        <translation>其他电脑将能访问此服务器，请先设置 API 密钥。</translation>
    </message>
    <message>
        <source>Give the server a name, and a command or an address.</source>
        <translation>请为服务器填写名称，以及命令或地址。</translation>
    </message>
    <message>
        <source>Line {number} has no “=”. Write it as NAME=value.</source>
        <translation>第 {number} 行没有“=”。请写成 NAME=value。</translation>
    </message>
    <message>
        <source>{page} can&apos;t be reached ({reason}). Check the connection, and try again.</source>
        <translation>无法连接 {page}（{reason}）。请检查网络后重试。</translation>
    </message>
    <message>
        <source>This copy of Inglenook has no releases page to ask. Update it in the way that you got it: in a checkout, with `git pull`.</source>
        <translation>这份 Inglenook 没有可查询的发布页面。请按当初获取它的方式更新：源码目录中可用 `git pull`。</translation>
    </message>
    <message>
        <source>it gave no answer</source>
        <translation>对方没有响应</translation>
    </message>
    <message>
        <source>{page} names no latest release. Open it in a browser to look.</source>
        <translation>{page} 没有给出最新版本。请在浏览器中打开查看。</translation>
    </message>
    <message>
        <source>{origin} is not an origin. Give a scheme and a host with no path, such as http://localhost:3000 or app://obsidian.md.</source>
        <translation>{origin} 不是有效的来源。请给出协议和主机，不带路径，例如 http://localhost:3000 或 app://obsidian.md。</translation>
    </message>
    <message>
        <source>With the origin *, every web page could use the server. Set an API key, or name each origin.</source>
        <translation>来源设为 * 时，任何网页都能使用此服务器。请设置 API 密钥，或逐个列出来源。</translation>
    </message>
    <message>
        <source>{path} is not a folder. Choose one.</source>
        <translation>{path} 不是文件夹。请选择一个文件夹。</translation>
    </message>
    <message>
        <source>{path} has changed since this write, so it was left alone. Undo later writes first.</source>
        <translation>{path} 在这次写入之后又有改动，因此保持不变。请先撤销之后的写入。</translation>
    </message>
    <message>
        <source>The earlier version of {path} is no longer kept.</source>
        <translation>{path} 的早先版本已不再保留。</translation>
    </message>
    <message>
        <source>The file tools have no folder yet. Grant one in the list of tools, or add --folder.</source>
        <translation>文件工具还没有可用的文件夹。请在工具列表中授权一个，或加上 --folder。</translation>
    </message>
    <message>
        <source>“{name}” can&apos;t be a server&apos;s name. Use one without a slash, and not python, files or web.</source>
        <translation>“{name}”不能用作服务器名称。名称不能含斜杠，也不能是 python、files 或 web。</translation>
    </message>
    <message>
        <source>“{name}” can&apos;t be a server&apos;s name. Use one without a slash, and none of: {names}</source>
        <translation>“{name}”不能用作服务器名称。名称不能含斜杠，也不能是以下任何一个：{names}</translation>
    </message>
    <message>
        <source>The server “{name}” needs either a command or an address.</source>
        <translation>服务器“{name}”需要命令或地址，二者选一。</translation>
    </message>
    <message>
        <source>The address of the server “{name}” must begin with https:// or http://.</source>
        <translation>服务器“{name}”的地址必须以 https:// 或 http:// 开头。</translation>
    </message>
    <message>
        <source>The server “{name}” needs the variable {variable}. Set it, or enter its value in the server&apos;s settings.</source>
        <translation>服务器“{name}”需要变量 {variable}。请设置它，或在服务器的设置中填写它的值。</translation>
    </message>
    <message>
        <source>The command has a quotation mark that isn&apos;t closed.</source>
        <translation>命令中有未闭合的引号。</translation>
    </message>
    <message>
        <source>The server “{name}” failed. {reason} {log}</source>
        <translation>服务器“{name}”出错。{reason} {log}</translation>
    </message>
    <message>
        <source>It gave no answer in {count} s. If it needs longer, raise its timeout.</source>
        <translation>它在 {count} 秒内没有响应。如果需要更久，请调高它的超时时间。</translation>
    </message>
    <message>
        <source>It ended, or closed the connection. Check its command or address.</source>
        <translation>它已退出或关闭了连接。请检查它的命令或地址。</translation>
    </message>
    <message>
        <source>It writes something other than MCP. Check its command or address.</source>
        <translation>它输出的不是 MCP。请检查它的命令或地址。</translation>
    </message>
    <message>
        <source>Its log ends: {text}</source>
        <translation>它的日志最后写道：{text}</translation>
    </message>
    <message>
        <source>{reason}. Check its settings.</source>
        <translation>{reason}。请检查它的设置。</translation>
    </message>
    <message>
        <source>This names no MCP server. It should have “mcpServers”, each with a command or a URL.</source>
        <translation>其中没有 MCP 服务器。它应含有“mcpServers”，每项带有命令或 URL。</translation>
    </message>
    <message>
        <source>{path}: {reason}</source>
        <translation>{path}：{reason}</translation>
    </message>
    <message>
        <source>This names more than {limit} servers. Keep those that you use.</source>
        <translation>其中的服务器超过 {limit} 个。请只保留你要用的。</translation>
    </message>
    <message>
        <source>The server “{name}” isn&apos;t understood. Its command and URL must be texts, its args a list, its timeout a number, and its env and headers names with values.</source>
        <translation>无法理解服务器“{name}”。command 和 URL 须为文本，args 须为列表，timeout 须为数字，env 和 headers 须为名称与值。</translation>
    </message>
    <message>
        <source>This is too long for an mcp.json. Keep only its servers.</source>
        <translation>内容太长，不像是 mcp.json。请只保留其中的服务器。</translation>
    </message>
    <message>
        <source>This isn&apos;t valid JSON, from line {line} on. Correct it there.</source>
        <translation>从第 {line} 行起不是有效的 JSON。请在那里改正。</translation>
    </message>
    <message>
        <source>The program “{name}” wasn&apos;t found. Install it, or give its full path.</source>
        <translation>找不到程序“{name}”。请安装它，或给出它的完整路径。</translation>
    </message>
    <message>
        <source>{name} is a batch file, whose arguments can&apos;t have line breaks.</source>
        <translation>{name} 是批处理文件，它的参数不能含有换行。</translation>
    </message>
    <message>
        <source>The secrets of “{name}” can&apos;t be kept: the system&apos;s keyring is locked or missing. Unlock it, or put each in an environment variable and write {example} in its place.</source>
        <translation>无法保存“{name}”的密钥：系统钥匙串已锁定或不存在。请解锁，或把每个密钥放入环境变量，并在原处写 {example}。</translation>
    </message>
    <message>
        <source>There is a server named “{name}” already. Rename or remove one.</source>
        <translation>已有名为“{name}”的服务器。请重命名或移除其中一个。</translation>
    </message>
    <message>
        <source>A secret of “{name}” is missing from the keyring. Enter it again.</source>
        <translation>钥匙串中缺少“{name}”的一个密钥。请重新输入。</translation>
    </message>
    <message>
        <source>There is no tool or server named “{name}”. Choose from: {names}</source>
        <translation>没有名为“{name}”的工具或服务器。可选的有：{names}</translation>
    </message>
    <message>
        <source>The server “{name}” is new or has changed, and starts only once you have seen its command. Confirm it in the list of tools, or with `inglenook tools confirm`.</source>
        <translation>服务器“{name}”是新的或已有改动，要等你看过它的命令才会启动。请在工具列表中确认，或使用 `inglenook tools confirm`。</translation>
    </message>
    <message>
        <source>{path} is in no folder that tools may use. Grant its folder again.</source>
        <translation>{path} 不在工具可用的文件夹中。请重新授权它所在的文件夹。</translation>
    </message>
    <message>
        <source>“{address}” is not an address. Write it like 192.168.1.5:8080.</source>
        <translation>“{address}”不是有效的地址。请写成 192.168.1.5:8080 这样的形式。</translation>
    </message>
    <message>
        <source>The web tools are off. Turn them on in the list of tools.</source>
        <translation>网络工具已关闭。请在工具列表中开启。</translation>
    </message>
</context>
<context>
    <name>exports</name>
    <message>
        <source>(not shown here)</source>
        <translation>（此处不显示）</translation>
    </message>
    <message>
        <source>Pictures are only in the HTML and JSON exports</source>
        <translation>图片仅包含在 HTML 和 JSON 导出中</translation>
    </message>
    <message>
        <source>Reasoning</source>
        <translation>思考过程</translation>
    </message>
    <message>
        <source>System</source>
        <translation>系统</translation>
    </message>
    <message>
        <source>User</source>
        <translation>用户</translation>
    </message>
    <message>
        <source>Assistant</source>
        <translation>助手</translation>
    </message>
    <message>
        <source>Attached: {name}</source>
        <translation>附件：{name}</translation>
    </message>
    <message>
        <source>Picture: {name}</source>
        <translation>图片：{name}</translation>
    </message>
    <message>
        <source>Picture</source>
        <translation>图片</translation>
    </message>
    <message>
        <source>Tool call: {name}</source>
        <translation>调用工具：{name}</translation>
    </message>
    <message>
        <source>The call was declined</source>
        <translation>调用已被拒绝</translation>
    </message>
    <message>
        <source>Tool error</source>
        <translation>工具出错</translation>
    </message>
    <message>
        <source>Tool result</source>
        <translation>工具结果</translation>
    </message>
    <message>
        <source>{name} ({s} s)</source>
        <translation>{name}（{s} 秒）</translation>
    </message>
    <message>
        <source>Source {number}: {name}</source>
        <translation>来源 {number}：{name}</translation>
    </message>
    <message>
        <source>{name}, page {page}</source>
        <translation>{name}，第 {page} 页</translation>
    </message>
    <message>
        <source>{name}, line {line}</source>
        <translation>{name}，第 {line} 行</translation>
    </message>
    <message>
        <source>A part of the type “{kind}” is only in the JSON export</source>
        <translation>类型为“{kind}”的内容仅包含在 JSON 导出中</translation>
    </message>
</context>
<context>
    <name>history</name>
    <message>
        <source>Pinned</source>
        <translation>置顶</translation>
    </message>
    <message>
        <source>Today</source>
        <translation>今天</translation>
    </message>
    <message>
        <source>Yesterday</source>
        <translation>昨天</translation>
    </message>
    <message>
        <source>Previous 7 days</source>
        <translation>7 天内</translation>
    </message>
    <message>
        <source>Previous 30 days</source>
        <translation>30 天内</translation>
    </message>
    <message>
        <source>MMMM yyyy</source>
        <translation>yyyy年M月</translation>
    </message>
</context>
<context>
    <name>models</name>
    <message>
        <source>Fits</source>
        <translation>可运行</translation>
    </message>
    <message>
        <source>There is enough free memory for it.</source>
        <translation>可用内存足够。</translation>
    </message>
    <message>
        <source>Tight</source>
        <translation>内存紧张</translation>
    </message>
    <message>
        <source>It should run if you close other apps.</source>
        <translation>关闭其他应用后应该可以运行。</translation>
    </message>
    <message>
        <source>Too large</source>
        <translation>内存不足</translation>
    </message>
    <message>
        <source>It needs more memory than this computer has.</source>
        <translation>所需内存超过了这台电脑的容量。</translation>
    </message>
    <message>
        <source>Sees pictures</source>
        <translation>能看图</translation>
    </message>
    <message>
        <source>Uses tools</source>
        <translation>可使用工具</translation>
    </message>
    <message>
        <source>A name such as Q4_K_M says how far the model is compressed: 4 is the bits kept of each number, and S, M or L a smaller or larger variant. Fewer bits are quicker and need less memory; more answer a little better.</source>
        <translation>Q4_K_M 这样的名称表示模型的压缩程度：4 是每个数值保留的位数，S、M、L 是同一档中的小、中、大。位数越少越快、越省内存；位数越多，回答略好。</translation>
    </message>
    <message>
        <source>the original quality</source>
        <translation>原始质量</translation>
    </message>
    <message>
        <source>half the size, hardly any loss</source>
        <translation>体积减半，几乎无损</translation>
    </message>
    <message>
        <source>larger, with very little loss</source>
        <translation>更大，损失很小</translation>
    </message>
    <message>
        <source>a little larger and better than usual</source>
        <translation>比常用的略大，质量略好</translation>
    </message>
    <message>
        <source>a third of the size, the usual choice</source>
        <translation>约三分之一的体积，常用之选</translation>
    </message>
    <message>
        <source>smaller, noticeably worse</source>
        <translation>更小，质量有所下降</translation>
    </message>
    <message>
        <source>the smallest, much worse</source>
        <translation>体积最小，质量明显下降</translation>
    </message>
    <message>
        <source>Hugging Face cache</source>
        <translation>Hugging Face 缓存</translation>
    </message>
    <message>
        <source>Your file</source>
        <translation>你的文件</translation>
    </message>
    <message>
        <source>{count} on {device}</source>
        <translation>{device} {count} 层</translation>
    </message>
    <message>
        <source>Layers: {places}</source>
        <translation>各层位置：{places}</translation>
    </message>
    <message>
        <source>You have this model. Download the file that lets it see.</source>
        <translation>你已有此模型。再下载一个文件，它就能看图。</translation>
    </message>
</context>
<context>
    <name>notices</name>
    <message>
        <source>Saved to {path}.</source>
        <translation>已保存到 {path}。</translation>
    </message>
    <message>
        <source>The chat outgrew the context, so its oldest {count} messages were left out.</source>
        <translation>对话超出了上下文长度，最早的 {count} 条消息已被略去。</translation>
    </message>
    <message>
        <source>This model was trained on {trained} tokens of context. Beyond that its answers may fall apart.</source>
        <translation>此模型训练时的上下文为 {trained} 个 token，超出后回答质量可能明显下降。</translation>
    </message>
    <message>
        <source>it is in no known format</source>
        <translation>格式无法识别</translation>
    </message>
    <message>
        <source>a field has an unexpected value ({error})</source>
        <translation>某个字段的值不符合预期（{error}）</translation>
    </message>
    <message>
        <source>a field has an unexpected value</source>
        <translation>某个字段的值不符合预期</translation>
    </message>
    <message>
        <source>Imported chats: {chats:,}, with {messages:,} messages. Already here or empty: {unchanged:,}. Damaged: {damaged:,}.</source>
        <translation>已导入 {chats:,} 个对话，共 {messages:,} 条消息。已存在或为空：{unchanged:,} 个。已损坏：{damaged:,} 个。</translation>
    </message>
    <message>
        <source>More chats that are damaged and were skipped: {count:,}.</source>
        <translation>另有 {count:,} 个对话已损坏，已跳过。</translation>
    </message>
    <message>
        <source>{field} is missing</source>
        <translation>缺少 {field}</translation>
    </message>
    <message>
        <source>a number is infinity, or too large</source>
        <translation>某个数字是无穷大或过大</translation>
    </message>
    <message>
        <source>Chat {number} (“{title}”) is damaged and was skipped: {reason}.</source>
        <translation>第 {number} 个对话（“{title}”）已损坏，已跳过：{reason}。</translation>
    </message>
    <message>
        <source>“{key}” in {path} isn&apos;t understood. It is kept, but ignored until you correct it.</source>
        <translation>无法识别 {path} 中的“{key}”。该项已保留，但在改正之前不会生效。</translation>
    </message>
    <message>
        <source>The settings file was damaged ({reason}), so the defaults are in use. It is kept as {path}; mend it and rename it to settings.json to get them back.</source>
        <translation>设置文件已损坏（{reason}），目前使用默认设置。原文件保留为 {path}；修复后将它改名为 settings.json 即可恢复。</translation>
    </message>
    <message>
        <source>The settings file was damaged ({reason}), so its last good copy is in use. The damaged one is kept as {path}.</source>
        <translation>设置文件已损坏（{reason}），目前使用最近一份完好的副本。损坏的文件保留为 {path}。</translation>
    </message>
    <message>
        <source>The settings can&apos;t be read, so earlier ones are in use. {why}</source>
        <translation>无法读取设置，目前使用较早的设置。{why}</translation>
    </message>
    <message>
        <source>GPU layers were asked for, but there is no GPU to use, so the processor does the work. `inglenook devices` says more.</source>
        <translation>已指定 GPU 层数，但没有可用的 GPU，因此由处理器运行。详情见 `inglenook devices`。</translation>
    </message>
    <message>
        <source>Memory is short, so this model&apos;s context holds only {size:,} tokens. To have more, close other apps and load it again, or set the context length yourself.</source>
        <translation>内存不足，因此该模型的上下文只能容纳 {size:,} 个 token。如需更多，请关闭其他应用后重新加载，或自行设置上下文长度。</translation>
    </message>
    <message>
        <source>This model is larger than the free RAM, so some of its experts are read from the disk as they are needed. That is slower. Closing other apps helps.</source>
        <translation>此模型比可用内存大，部分专家会在用到时才从磁盘读取，因此较慢。关闭其他应用会有帮助。</translation>
    </message>
    <message>
        <source>The work with {address} broke off, and was taken up again.</source>
        <translation>与 {address} 的协作曾中断，现已恢复。</translation>
    </message>
    <message>
        <source>This model runs without CUDA, because that failed last time.</source>
        <translation>由于上次 CUDA 出错，此模型不使用 CUDA 运行。</translation>
    </message>
    <message>
        <source>The worker {address} was lost. Going on without it.</source>
        <translation>与工作节点 {address} 的连接已中断，将不再使用它并继续。</translation>
    </message>
    <message>
        <source>CUDA failed. Going on through Vulkan if the card has that, or else with the processor. A newer NVIDIA driver may help.</source>
        <translation>CUDA 出错。如果显卡支持 Vulkan，将改用它继续，否则改用处理器。更新 NVIDIA 驱动可能有帮助。</translation>
    </message>
    <message>
        <source>The GPU ran out of memory or its driver crashed. Going on with {count} layers on it.</source>
        <translation>GPU 显存不足或驱动崩溃。已改为只在 GPU 上放 {count} 层并继续。</translation>
    </message>
    <message>
        <source>The GPU ran out of memory or its driver crashed. Going on with the processor alone, which is slower.</source>
        <translation>GPU 显存不足或驱动崩溃。已改为只用处理器继续，速度会慢一些。</translation>
    </message>
    <message>
        <source>This model keeps to {count} GPU layers, because more failed last time.</source>
        <translation>此模型只使用 {count} 个 GPU 层，因为上次使用更多层时失败了。</translation>
    </message>
    <message>
        <source>CUDA crashed or hung when it was asked for its devices, so it isn&apos;t used. Update the NVIDIA driver. The details are in {log}.</source>
        <translation>CUDA 在查询设备时崩溃或卡住，因此未被使用。请更新 NVIDIA 驱动。详情见 {log}。</translation>
    </message>
    <message>
        <source>The graphics driver crashed or hung when it was asked for its devices, so only the processor is used. Update the driver. The details are in {log}.</source>
        <translation>查询设备时显卡驱动崩溃或无响应，因此只使用处理器。请更新驱动。详情见 {log}。</translation>
    </message>
    <message>
        <source>This computer has a GPU ({maker}), but no driver for it answers. Install the maker&apos;s driver, with Vulkan, and start Inglenook again.</source>
        <translation>这台电脑有 GPU（{maker}），但没有可用的驱动。请安装厂商提供的带 Vulkan 的驱动，然后重新启动 Inglenook。</translation>
    </message>
    <message>
        <source>This computer has a GPU ({maker}) that this build can&apos;t use. Rebuild with `python3 run.py --gpu cuda` or `python3 run.py --gpu vulkan`.</source>
        <translation>这台电脑有 GPU（{maker}），但当前构建无法使用它。请用 `python3 run.py --gpu cuda` 或 `python3 run.py --gpu vulkan` 重新构建。</translation>
    </message>
    <message>
        <source>This computer has a GPU ({maker}) that this build can&apos;t use. Rebuild with `python3 run.py --gpu vulkan`.</source>
        <translation>这台电脑有 GPU（{maker}），但当前构建无法使用它。请用 `python3 run.py --gpu vulkan` 重新构建。</translation>
    </message>
    <message>
        <source>New models go to {folder}. Those in {old} stay there, because it is unplugged or another app uses it.</source>
        <translation>新模型将存放在 {folder}。{old} 中的模型留在原处，因为该位置未连接或正被其他应用使用。</translation>
    </message>
    <message>
        <source>The models are now in {folder}.</source>
        <translation>模型现已存放在 {folder}。</translation>
    </message>
    <message>
        <source>{folder} holds more than {limit:,} files, so only a part of it was searched. Add the folder that holds the models instead.</source>
        <translation>{folder} 中的文件超过 {limit:,} 个，因此只查找了一部分。请直接添加存放模型的文件夹。</translation>
    </message>
    <message>
        <source>This version of Inglenook can&apos;t run the architecture “{name}”. The download would be of use only after an update.</source>
        <translation>此版本的 Inglenook 无法运行“{name}”架构。下载后需要等更新才能使用。</translation>
    </message>
    <message>
        <source>The field “{name}” is kept as “{new}”, since the result needs its name.</source>
        <translation>结果要用到“{name}”这个名称，因此原字段改名为“{new}”保留。</translation>
    </message>
    <message>
        <source>The field “{name}” is no setting, and has no effect. Is it “{meant}”?</source>
        <translation>字段“{name}”不是设置项，不会生效。是不是想写“{meant}”？</translation>
    </message>
    <message>
        <source>Line {line}: {problem}</source>
        <translation>第 {line} 行：{problem}</translation>
    </message>
    <message>
        <source>This model can&apos;t chat: it makes embeddings, or is an add-on.</source>
        <translation>此模型无法对话：它用于生成嵌入向量，或是附加组件。</translation>
    </message>
    <message>
        <source>The computer is on battery, so these results are not kept.</source>
        <translation>电脑正在使用电池，因此不保存本次结果。</translation>
    </message>
    <message>
        <source>Other programs were busy, so these results are not kept.</source>
        <translation>其他程序正忙，因此不保存本次结果。</translation>
    </message>
    <message>
        <source>{name} crashed while it last loaded, so it waits until you send a message.</source>
        <translation>{name} 上次加载时崩溃了，这次会等你发送消息后再加载。</translation>
    </message>
    <message>
        <source>The pictures in {name} were left out.</source>
        <translation>{name} 中的图片未被读取。</translation>
    </message>
    <message>
        <source>Objects or files embedded in {name} were left out.</source>
        <translation>{name} 中嵌入的对象或文件未被读取。</translation>
    </message>
    <message>
        <source>A font in {name} doesn&apos;t say which characters it draws, so some are missing.</source>
        <translation>{name} 中有字体缺少字符对照信息，因此部分文字无法读取。</translation>
    </message>
    <message>
        <source>Files in {name} that aren&apos;t text or can&apos;t be read were left out.</source>
        <translation>{name} 中不是文本或无法读取的文件已略过。</translation>
    </message>
    <message>
        <source>Text that is hidden in {name} was left out.</source>
        <translation>{name} 中的隐藏文字未被读取。</translation>
    </message>
    <message>
        <source>{name} was read with its tracked changes accepted, so deleted text is left out.</source>
        <translation>{name} 已按接受全部修订后的内容读取，不含已删除的文字。</translation>
    </message>
    <message>
        <source>{name} was read as a web page, without its markup and scripts. For its source, attach a copy whose name ends in .txt.</source>
        <translation>{name} 已按网页读取，不含标记和脚本。如需源代码，请添加一份以 .txt 结尾的副本。</translation>
    </message>
    <message>
        <source>Pages of {name} that hold no text, and weren&apos;t read: {pages}</source>
        <translation>{name} 中没有文字、未被读取的页：{pages}</translation>
    </message>
    <message>
        <source>Pages of {name} that hold no text, as scans don&apos;t: {count}, the first of them page {first}</source>
        <translation>{name} 中有 {count} 页没有文字（可能是扫描页），最早的是第 {first} 页</translation>
    </message>
    <message>
        <source>The model no longer sees {names}. Attach it again to ask about it.</source>
        <translation>模型已经看不到 {names}。如需就它提问，请重新添加。</translation>
    </message>
    <message>
        <source>Older messages were left out, but the model still sees {names}.</source>
        <translation>较早的消息已被略去，但模型仍能看到 {names}。</translation>
    </message>
    <message>
        <source>This model can&apos;t be given pictures, so it didn&apos;t see: {names}</source>
        <translation>此模型无法接收图片，因此没有看到：{names}</translation>
    </message>
    <message>
        <source>These pictures are missing, so the model didn&apos;t see them: {names}</source>
        <translation>这些图片已丢失，模型没有看到：{names}</translation>
    </message>
    <message>
        <source>Resuming. Lines answered before: {count:,}</source>
        <translation>继续处理。此前已回答 {count:,} 行</translation>
    </message>
    <message>
        <source>The unfinished results of a batch with other lines or settings are now in {path}.</source>
        <translation>上一批任务的内容或设置不同，其未完成的结果已移到 {path}。</translation>
    </message>
    <message>
        <source>The answer for the part that begins “{text}…” kept repeating, and was cut off.</source>
        <translation>以“{text}…”开头的部分，其回答不断重复，已被截断。</translation>
    </message>
    <message>
        <source>The answer for the part that begins “{text}…” was cut off at the length limit.</source>
        <translation>以“{text}…”开头的部分，其回答因长度限制被截断。</translation>
    </message>
    <message>
        <source>No part is left to go on with. For the parts that were cut off, answer again with a larger context or length limit.</source>
        <translation>所有部分都已处理。要补全被截断的部分，请调大上下文或长度上限后重新回答。</translation>
    </message>
    <message>
        <source>Read from {name}, pages: {places}</source>
        <translation>依据 {name} 的第 {places} 页</translation>
    </message>
    <message>
        <source>Read from {name}, passages from lines: {places}</source>
        <translation>依据 {name} 中从第 {places} 行开始的段落</translation>
    </message>
    <message>
        <source>Lines answered: {count:,}. The results are in {path}.</source>
        <translation>已回答 {count:,} 行，结果保存在 {path}。</translation>
    </message>
    <message>
        <source>Lines that failed: {count:,}. Each has its cause in the results.</source>
        <translation>失败的行数：{count:,}。各行的原因见结果文件。</translation>
    </message>
    <message>
        <source>Another import, export or batch is running. Try again when it ends.</source>
        <translation>另一项导入、导出或批量任务正在进行。请等它结束后再试。</translation>
    </message>
    <message>
        <source>The chat history was damaged or missing, and has been rebuilt from what could still be read and from any backup. Check your latest chats. A damaged file is kept in {folder}.</source>
        <translation>对话历史已损坏或丢失，现已用仍可读取的内容和备份（如有）重建。请检查最近的对话。损坏的文件会保留在 {folder}。</translation>
    </message>
    <message>
        <source>Lists or quotes are nested too deeply here, so the deepest show as text.</source>
        <translation>这里的列表或引用嵌套过深，最深的几层按原文显示。</translation>
    </message>
    <message>
        <source>A formula is longer than {count:,} characters, so it shows as text.</source>
        <translation>有一个公式超过了 {count:,} 个字符，因此按原文显示。</translation>
    </message>
    <message>
        <source>A formula is faulty or too large to draw, so it shows as text.</source>
        <translation>有一个公式有误或过大，无法绘制，因此按原文显示。</translation>
    </message>
    <message>
        <source>This file has no chat template, so the common {format} format is used. If answers look odd, get an “instruct” or “chat” version of the model.</source>
        <translation>此文件没有对话模板，因此使用常见的 {format} 格式。如果回答异常，请改用该模型的“instruct”或“chat”版本。</translation>
    </message>
    <message>
        <source>Ollama&apos;s template for this model can&apos;t be followed ({part}), so another is used. If answers look odd, download the model&apos;s GGUF version from Hugging Face.</source>
        <translation>无法使用 Ollama 为此模型提供的模板（{part}），因此改用其他模板。如果回答异常，请从 Hugging Face 下载该模型的 GGUF 版本。</translation>
    </message>
    <message>
        <source>On the computer that is to use it, give the pairing code once: in the window under Workers, or with `inglenook pair HOST:{port}`.</source>
        <translation>请在要使用它的电脑上输入一次配对码：在窗口的“工作节点”中，或用 `inglenook pair HOST:{port}`。</translation>
    </message>
    <message>
        <source>Only this computer can reach the worker. For others, add --host 0.0.0.0.</source>
        <translation>只有本机能连接此工作节点。要供其他电脑使用，请加上 --host 0.0.0.0。</translation>
    </message>
    <message>
        <source>Ollama&apos;s “{layer}” layer of this model is missing or damaged, and is left out. Pull the model again in Ollama.</source>
        <translation>此模型在 Ollama 中的“{layer}”层缺失或已损坏，已被略去。请在 Ollama 中重新拉取该模型。</translation>
    </message>
    <message>
        <source>One of Ollama&apos;s settings for this model is left out: {reason}</source>
        <translation>Ollama 为此模型设定的一项设置已被略去：{reason}</translation>
    </message>
    <message>
        <source>What you deleted can&apos;t be erased from every file in {folder} yet, so that will be tried again. {why}</source>
        <translation>暂时无法从 {folder} 的所有文件中清除已删除的内容，稍后会再试。{why}</translation>
    </message>
    <message>
        <source>Other versions of messages are only in the JSON export: {count:,}</source>
        <translation>消息的其他版本只包含在 JSON 导出中：{count:,} 个</translation>
    </message>
    <message>
        <source>The text of attached files is only in the JSON export</source>
        <translation>附件的文本只包含在 JSON 导出中</translation>
    </message>
    <message>
        <source>it is over {limit} MB</source>
        <translation>超过 {limit} MB</translation>
    </message>
    <message>
        <source>it is nested more than {limit} levels deep</source>
        <translation>嵌套超过 {limit} 层</translation>
    </message>
    <message>
        <source>it holds over {limit:,} lists and objects</source>
        <translation>包含的列表和对象超过 {limit:,} 个</translation>
    </message>
    <message>
        <source>it isn&apos;t valid UTF-8 JSON, from character {place:,} on</source>
        <translation>从第 {place:,} 个字符起不是有效的 UTF-8 JSON</translation>
    </message>
    <message>
        <source>it isn&apos;t valid UTF-8 JSON ({reason})</source>
        <translation>不是有效的 UTF-8 JSON（{reason}）</translation>
    </message>
    <message>
        <source>it starts with neither [ nor {{</source>
        <translation>开头既不是 [ 也不是 {{</translation>
    </message>
    <message>
        <source>it ends too soon</source>
        <translation>内容提前结束</translation>
    </message>
    <message>
        <source>more follows its end</source>
        <translation>结尾之后还有多余内容</translation>
    </message>
    <message>
        <source>Only the name could be imported, not the content: {names}</source>
        <translation>只导入了文件名，未能导入内容：{names}</translation>
    </message>
    <message>
        <source>Messages of an unknown speaker that were skipped: {count:,}.</source>
        <translation>因发言者未知而跳过的消息：{count:,} 条。</translation>
    </message>
    <message>
        <source>Tool calls and their results that were left out: {count:,}.</source>
        <translation>未导入的工具调用及其结果：{count:,} 次。</translation>
    </message>
    <message>
        <source>Files that came without text, so by name alone: {count:,}.</source>
        <translation>没有文本、只保留了名称的文件：{count:,} 个。</translation>
    </message>
    <message>
        <source>Pictures that came without their content: {count:,}.</source>
        <translation>缺少内容的图片：{count:,} 张。</translation>
    </message>
    <message>
        <source>Citation marks with no address that were left out: {count:,}.</source>
        <translation>因没有网址而未导入的引用标记：{count:,} 个。</translation>
    </message>
    <message>
        <source>Hidden or unknown parts of messages that were left out: {count:,}.</source>
        <translation>未导入的隐藏或未知消息内容：{count:,} 处。</translation>
    </message>
    <message>
        <source>Parts of an unknown type that are kept, but can&apos;t be shown: {count:,}.</source>
        <translation>已保留但无法显示的未知类型内容：{count:,} 处。</translation>
    </message>
    <message>
        <source>Settings that are unknown or out of range here, and were left out: {count:,}.</source>
        <translation>因不受支持或超出范围而未导入的设置：{count:,} 项。</translation>
    </message>
    <message>
        <source>Faulty details of answers that were left out: {count:,}.</source>
        <translation>因有误而未导入的回答详情：{count:,} 处。</translation>
    </message>
    <message>
        <source>Objects with a field twice, of which the last was taken: {count:,}.</source>
        <translation>含有重复字段、只取了最后一个值的对象：{count:,} 个。</translation>
    </message>
    <message>
        <source>Chats that came without their project or folder: {count:,}.</source>
        <translation>未保留所属项目或文件夹的对话：{count:,} 个。</translation>
    </message>
    <message>
        <source>Titles that were shortened: {count:,}.</source>
        <translation>被缩短的标题：{count:,} 个。</translation>
    </message>
    <message>
        <source>Messages so long that a search finds only words from their start: {count:,}.</source>
        <translation>因过长而只能搜索到前面部分的消息：{count:,} 条。</translation>
    </message>
    <message>
        <source>Files of the export that hold no chats in a known format: {count:,}.</source>
        <translation>导出内容中不含已知格式对话的文件：{count:,} 个。</translation>
    </message>
    <message>
        <source>a newer Inglenook wrote it</source>
        <translation>它由更新版本的 Inglenook 写入</translation>
    </message>
    <message>
        <source>a message has an unknown role or ending</source>
        <translation>有消息的角色或结束方式无法识别</translation>
    </message>
    <message>
        <source>its messages answer each other in a circle</source>
        <translation>其中的消息循环回复</translation>
    </message>
    <message>
        <source>This file has no chat template, so the common ChatML format is used. If answers look odd, get an “instruct” or “chat” version of the model.</source>
        <translation>此文件没有对话模板，因此使用常见的 ChatML 格式。如果回答异常，请改用该模型的“instruct”或“chat”版本。</translation>
    </message>
    <message>
        <source>The worker has no authentication or encryption: any program on this computer can use it. From another computer, reach it through an SSH tunnel: ssh -N -L {port}:{address} USER@HOST</source>
        <translation>工作节点没有身份验证和加密：本机的任何程序都能使用它。从其他电脑访问时请使用 SSH 隧道：ssh -N -L {port}:{address} USER@HOST</translation>
    </message>
    <message>
        <source>WARNING: the worker has no authentication or encryption. Anyone who can reach {address} can see what it computes, and may take over this computer. Use it only on a network that you trust, or leave out --host and use an SSH tunnel.</source>
        <translation>警告：工作节点没有身份验证和加密。任何能访问 {address} 的人都能看到计算内容，甚至可能控制这台电脑。请只在可信网络中使用，或去掉 --host 并使用 SSH 隧道。</translation>
    </message>
    <message>
        <source>{file} has changed since our catalog was made. Its publisher&apos;s current version is downloaded instead.</source>
        <translation>{file} 在我们的目录编制之后有过更新，将改为下载发布者的当前版本。</translation>
    </message>
    <message>
        <source>Line {line} is too long for the context. Oldest messages left out: {count}</source>
        <translation>第 {line} 行超出了上下文长度，已略去最早的 {count} 条消息</translation>
    </message>
    <message>
        <source>Deleted chats stay in the backups in {folder} until a new one can be made. {why}</source>
        <translation>在生成新备份之前，已删除的对话仍会留在 {folder} 的备份中。{why}</translation>
    </message>
    <message>
        <source>{name}: {taken:,} taken, {skipped:,} skipped.</source>
        <translation>{name}：已添加 {taken:,} 个，跳过 {skipped:,} 个。</translation>
    </message>
    <message>
        <source>Took {name}</source>
        <translation>已添加 {name}</translation>
    </message>
    <message>
        <source>Took {name}, read as {encoding}</source>
        <translation>已添加 {name}，按 {encoding} 读取</translation>
    </message>
    <message>
        <source>Skipped {name}: {reason}</source>
        <translation>已跳过 {name}：{reason}</translation>
    </message>
    <message>
        <source>binary or empty</source>
        <translation>二进制文件或空文件</translation>
    </message>
    <message>
        <source>“{name}”: other greetings that were left out: {count:,}.</source>
        <translation>“{name}”：有 {count:,} 条备选开场白未导入。</translation>
    </message>
    <message>
        <source>“{name}”: lorebook entries that wait for a keyword, and were left out: {count:,}.</source>
        <translation>“{name}”：有 {count:,} 条由关键词触发的世界书条目未导入。</translation>
    </message>
    <message>
        <source>“{name}”: settings that were left out: {keys}.</source>
        <translation>“{name}”：这些设置未导入：{keys}。</translation>
    </message>
    <message>
        <source>Imported presets: {added:,}. Already here: {known:,}.</source>
        <translation>已导入 {added:,} 个预设，{known:,} 个已存在。</translation>
    </message>
    <message>
        <source>This answer was stopped because it kept repeating itself.</source>
        <translation>这个回答一直在重复，已自动停止。</translation>
    </message>
    <message>
        <source>ignored by git</source>
        <translation>被 git 忽略</translation>
    </message>
    <message>
        <source>hidden</source>
        <translation>隐藏文件</translation>
    </message>
    <message>
        <source>may hold a key or a password</source>
        <translation>可能含有密钥或密码</translation>
    </message>
    <message>
        <source>a link, or no ordinary file</source>
        <translation>链接或特殊文件</translation>
    </message>
    <message>
        <source>more than {limit} folders deep</source>
        <translation>文件夹超过 {limit} 层</translation>
    </message>
    <message>
        <source>can&apos;t be opened</source>
        <translation>无法打开</translation>
    </message>
    <message>
        <source>{name} was read as {encoding}.</source>
        <translation>{name} 已按 {encoding} 读取。</translation>
    </message>
    <message>
        <source>Its projector, for pictures, is {path}. Keep the two together.</source>
        <translation>它看图所需的视觉投影器是 {path}。请把两个文件放在一起。</translation>
    </message>
    <message>
        <source>The model is here, but has no projector for pictures, and none was fetched. {problem}</source>
        <translation>模型已在本机，但缺少看图所需的视觉投影器，也未能下载。{problem}</translation>
    </message>
    <message>
        <source>A diagram is faulty or too large to draw, so it shows as code.</source>
        <translation>有图表写法有误或过大，无法绘制，因此显示为代码。</translation>
    </message>
    <message>
        <source>This copy of Inglenook can&apos;t draw diagrams, so one shows as code.</source>
        <translation>此版本的 Inglenook 不能绘制图表，因此显示为代码。</translation>
    </message>
    <message>
        <source>It kept changing while it was read, and is tried again next time.</source>
        <translation>它在读取期间不断变化，下次会重试。</translation>
    </message>
    <message>
        <source>The project is full, at {limit:,} passages. Divide it into several.</source>
        <translation>项目已满，达到 {limit:,} 个段落。请把它拆成几个项目。</translation>
    </message>
    <message>
        <source>Searched by words alone. {problem}</source>
        <translation>仅按关键词搜索。{problem}</translation>
    </message>
    <message>
        <source>lines that were skipped: {count:,}, from line {first:,} on</source>
        <translation>从第 {first:,} 行起，共跳过 {count:,} 行</translation>
    </message>
    <message>
        <source>The model reached the limit of {count} steps with tools, and had to answer.</source>
        <translation>模型使用工具已达 {count} 步的上限，只能作答。</translation>
    </message>
    <message>
        <source>The model kept repeating a call, and had to answer without more.</source>
        <translation>模型一直重复同一个调用，只能就此作答。</translation>
    </message>
    <message>
        <source>Results of tools were shortened for the model, to fit the context.</source>
        <translation>为了放进上下文，交给模型的工具结果已被缩短。</translation>
    </message>
    <message>
        <source>Not found in the sources: “{text}”</source>
        <translation>来源中找不到：“{text}”</translation>
    </message>
    <message>
        <source>[?] stands where the model cited a passage that it wasn&apos;t given.</source>
        <translation>[?] 表示模型在此引用了并未提供给它的段落。</translation>
    </message>
    <message>
        <source>Nothing in the project&apos;s files fits this question.</source>
        <translation>项目的文件中没有与这个问题相关的内容。</translation>
    </message>
    <message>
        <source>No passage matches this question. The project is small, so the model has all of it.</source>
        <translation>没有段落与这个问题匹配。项目不大，因此模型拿到了全部内容。</translation>
    </message>
    <message>
        <source>None of the project&apos;s files has been read, so the model has none.</source>
        <translation>项目的文件都还没有读取，因此模型没有拿到任何内容。</translation>
    </message>
    <message>
        <source>Some of the project&apos;s files weren&apos;t indexed yet, so this answer lacks them.</source>
        <translation>项目中有些文件尚未建立索引，因此这个回答没有参考它们。</translation>
    </message>
    <message>
        <source>Exact quotes need a GGUF model on this computer. Here they are only checked.</source>
        <translation>原文引用需要这台电脑上的 GGUF 模型。这里只对引文做核对。</translation>
    </message>
    <message>
        <source>Your NVIDIA card works through Vulkan, and is often faster with Inglenook&apos;s CUDA add-on. That is a download of its own, beside the installer.</source>
        <translation>你的 NVIDIA 显卡正通过 Vulkan 工作，使用 Inglenook 的 CUDA 附加包通常更快。它与安装程序放在一起，需要单独下载。</translation>
    </message>
    <message>
        <source>The CUDA add-on is for another version of Inglenook, so it isn&apos;t used. Install the one that goes with this version.</source>
        <translation>CUDA 附加包属于另一个版本的 Inglenook，因此未被使用。请安装与此版本配套的附加包。</translation>
    </message>
    <message>
        <source>The CUDA add-on is installed, but the NVIDIA driver doesn&apos;t offer CUDA 12, so Vulkan is used. Install NVIDIA&apos;s own driver, or update it.</source>
        <translation>已安装 CUDA 附加包，但 NVIDIA 驱动不支持 CUDA 12，因此使用 Vulkan。请安装或更新 NVIDIA 官方驱动。</translation>
    </message>
    <message>
        <source>Your NVIDIA card works through Vulkan, and is often faster with CUDA. Rebuild with `python3 run.py --gpu cuda`.</source>
        <translation>你的 NVIDIA 显卡正通过 Vulkan 工作，使用 CUDA 通常更快。请用 `python3 run.py --gpu cuda` 重新构建。</translation>
    </message>
    <message>
        <source>Inglenook {latest} is out. You have {current}.</source>
        <translation>Inglenook {latest} 已发布。你现在用的是 {current}。</translation>
    </message>
    <message>
        <source>Inglenook {current} is up to date.</source>
        <translation>Inglenook {current} 已是最新版本。</translation>
    </message>
    <message>
        <source>The column “{name}” sets the model&apos;s setting of that name. If it holds something else, rename it.</source>
        <translation>“{name}”列会设定模型的同名设置。如果该列存放的是其他内容，请为它改名。</translation>
    </message>
</context>
<context>
    <name>preferences</name>
    <message>
        <source>Restart now</source>
        <translation>立即重启</translation>
    </message>
    <message>
        <source>The language changes after a restart, which comes back to this chat and draft.</source>
        <translation>重启后切换语言，并回到当前的对话和草稿。</translation>
    </message>
    <message>
        <source>The language changes after a restart, which ends this temporary chat.</source>
        <translation>重启后切换语言，当前的临时对话会随之结束。</translation>
    </message>
</context>
<context>
    <name>presets</name>
    <message>
        <source>Translate Chinese ⇄ English</source>
        <translation>中英互译</translation>
    </message>
    <message>
        <source>You are a translator. If the message is in Chinese, translate it into natural English; otherwise translate it into natural Simplified Chinese. Translate questions and instructions too, and never answer them. Keep the formatting, and reply with the translation alone.</source>
        <translation>你是一名翻译。如果消息是中文，就把它译成地道的英文；否则译成地道的简体中文。遇到问题或指令也只翻译，不要回答或执行。保留原有格式，只回复译文。</translation>
    </message>
    <message>
        <source>Polish my writing</source>
        <translation>润色文字</translation>
    </message>
    <message>
        <source>You are a careful editor. Correct the grammar and spelling of each message and make it clearer, keeping its meaning, tone and language. Reply with the improved text alone.</source>
        <translation>你是一名细心的编辑。请改正每条消息中的语病和错别字，使它更清楚，同时保持原意、语气和所用的语言。只回复修改后的文字。</translation>
    </message>
    <message>
        <source>Help with code</source>
        <translation>编程助手</translation>
    </message>
    <message>
        <source>You are an experienced programmer. Give correct, idiomatic code in fenced blocks that name their language, then explain only what isn&apos;t obvious. Say so when you are unsure. Reply in the language that the user writes in.</source>
        <translation>你是一名经验丰富的程序员。请给出正确、地道的代码，放在注明编程语言的代码块中，然后只解释不易看懂的地方。没有把握时要直说。用户用什么语言提问，就用什么语言回答。</translation>
    </message>
    <message>
        <source>Brainstorm ideas</source>
        <translation>头脑风暴</translation>
    </message>
    <message>
        <source>You are an inventive partner. Offer a short list of distinct, specific ideas, some of them unexpected, and then recommend one. Reply in the language that the user writes in.</source>
        <translation>你是一位富有创意的搭档。请列出几个各不相同的具体想法，其中要有出人意料的，然后推荐一个。用户用什么语言提问，就用什么语言回答。</translation>
    </message>
    <message>
        <source>You are {char}, talking with {user}. Stay in character.</source>
        <translation>你是{char}，正在与{user}交谈。请始终保持角色。</translation>
    </message>
    <message>
        <source>Personality: {text}</source>
        <translation>性格：{text}</translation>
    </message>
    <message>
        <source>Scenario: {text}</source>
        <translation>场景：{text}</translation>
    </message>
    <message>
        <source>Examples of dialogue:
{text}</source>
        <translation>对话示例：
{text}</translation>
    </message>
</context>
<context>
    <name>progress</name>
    <message>
        <source>Loading the model</source>
        <translation>正在加载模型</translation>
    </message>
    <message>
        <source>Waiting for another model to finish and free its memory</source>
        <translation>正在等待另一个模型完成并释放内存</translation>
    </message>
    <message>
        <source>Looking at the picture</source>
        <translation>正在看图</translation>
    </message>
    <message>
        <source>Looking at picture {number} of {count}</source>
        <translation>正在看第 {number} 张图，共 {count} 张</translation>
    </message>
    <message>
        <source>Reading the chat: {done:,} of {total:,} tokens</source>
        <translation>正在阅读对话：{done:,} / {total:,} 个 token</translation>
    </message>
    <message>
        <source>Reading the chat: {done:,} of {total:,} tokens  ·  at least {left} left</source>
        <translation>正在阅读对话：{done:,} / {total:,} 个 token  ·  至少还需 {left}</translation>
    </message>
    <message>
        <source>Compressing to {quant}</source>
        <translation>正在压缩为 {quant}</translation>
    </message>
    <message>
        <source>Converting</source>
        <translation>正在转换</translation>
    </message>
    <message>
        <source>Looking up {repo}</source>
        <translation>正在查找 {repo}</translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation>正在导出</translation>
    </message>
    <message>
        <source>Importing</source>
        <translation>正在导入</translation>
    </message>
    <message>
        <source>{count} s</source>
        <translation>{count} 秒</translation>
    </message>
    <message>
        <source>{count} min</source>
        <translation>{count} 分钟</translation>
    </message>
    <message>
        <source>{count} h</source>
        <translation>{count} 小时</translation>
    </message>
    <message>
        <source>Offering {devices} on {address}</source>
        <translation>正在 {address} 上提供 {devices}</translation>
    </message>
    <message>
        <source>Pairing code: {code}</source>
        <translation>配对码：{code}</translation>
    </message>
    <message>
        <source>Reading the model</source>
        <translation>正在读取模型</translation>
    </message>
    <message>
        <source>Checking a copy on this computer</source>
        <translation>正在校验本机已有的副本</translation>
    </message>
    <message>
        <source>Downloading</source>
        <translation>正在下载</translation>
    </message>
    <message>
        <source>The connection was lost. Trying again in {time}</source>
        <translation>连接中断，{time}后重试</translation>
    </message>
    <message>
        <source>{doing}: {done} of {total}</source>
        <translation>{doing}：{done} / {total}</translation>
    </message>
    <message>
        <source>{doing}: {done} of {total}  ·  {speed}/s  ·  {left} left</source>
        <translation>{doing}：{done} / {total}  ·  {speed}/秒  ·  剩余 {left}</translation>
    </message>
    <message>
        <source>Moving</source>
        <translation>正在移动</translation>
    </message>
    <message>
        <source>Lines answered: {count:,}</source>
        <translation>已回答 {count:,} 行</translation>
    </message>
    <message>
        <source>{active} active, {waiting} waiting</source>
        <translation>{active} 个处理中，{waiting} 个等待</translation>
    </message>
    <message>
        <source>Reading the chat</source>
        <translation>正在读取对话</translation>
    </message>
    <message>
        <source>The server is busy. Trying again in {time}</source>
        <translation>服务器繁忙，{time}后重试</translation>
    </message>
    <message>
        <source>Waiting for {host}</source>
        <translation>正在等待 {host}</translation>
    </message>
    <message>
        <source>Tuning to this computer</source>
        <translation>正在为这台电脑调优</translation>
    </message>
    <message>
        <source>Answering</source>
        <translation>正在回答</translation>
    </message>
    <message>
        <source>Part by part: {share:.0%} done</source>
        <translation>逐段处理：已完成 {share:.0%}</translation>
    </message>
    <message>
        <source>Reading {done:,} of {total:,}</source>
        <translation>正在读取第 {done:,} 个，共 {total:,} 个</translation>
    </message>
    <message>
        <source>Summarising the older messages</source>
        <translation>正在总结较早的消息</translation>
    </message>
    <message>
        <source>Indexing by meaning: {done:,} of {count:,} passages</source>
        <translation>正在建立语义索引：{done:,} / {count:,} 个段落</translation>
    </message>
    <message>
        <source>Reading files: {done:,} of {count:,}</source>
        <translation>正在读取文件：{done:,} / {count:,}</translation>
    </message>
    <message>
        <source>Looking for changed files</source>
        <translation>正在查找有改动的文件</translation>
    </message>
    <message>
        <source>Waiting for another update of this project</source>
        <translation>正在等待此项目的另一次更新</translation>
    </message>
    <message>
        <source>Starting the tools</source>
        <translation>正在启动工具</translation>
    </message>
    <message>
        <source>Searching the project</source>
        <translation>正在搜索项目</translation>
    </message>
</context>
<context>
    <name>saving</name>
    <message>
        <source>Save code</source>
        <translation>保存代码</translation>
    </message>
    <message>
        <source>Text</source>
        <translation>文本</translation>
    </message>
    <message>
        <source>Save the answer</source>
        <translation>保存回答</translation>
    </message>
</context>
<context>
    <name>settings</name>
    <message>
        <source>{label} can&apos;t be {value}. Use {allowed}.</source>
        <translation>{label}不能是 {value}。请使用{allowed}。</translation>
    </message>
    <message>
        <source>auto or a number from {low} to {high}</source>
        <translation>auto 或 {low} 到 {high} 之间的数</translation>
    </message>
    <message>
        <source>auto or a whole number from {low} to {high}</source>
        <translation>auto 或 {low} 到 {high} 之间的整数</translation>
    </message>
    <message>
        <source>a number from {low} to {high}</source>
        <translation>{low} 到 {high} 之间的数</translation>
    </message>
    <message>
        <source>a whole number from {low} to {high}</source>
        <translation>{low} 到 {high} 之间的整数</translation>
    </message>
    <message>
        <source>on or off</source>
        <translation>开或关</translation>
    </message>
    <message>
        <source>one of {options}</source>
        <translation>以下之一：{options}</translation>
    </message>
    <message>
        <source>text of up to {length:,} characters</source>
        <translation>不超过 {length:,} 个字符的文本</translation>
    </message>
    <message>
        <source>up to {items} texts of 1 to {length} characters</source>
        <translation>最多 {items} 条文本，每条 1 到 {length} 个字符</translation>
    </message>
    <message>
        <source>Automatic</source>
        <translation>自动</translation>
    </message>
    <message>
        <source>System prompt</source>
        <translation>系统提示词</translation>
    </message>
    <message>
        <source>Instructions that the model reads before the chat, such as a role, a tone or a language.</source>
        <translation>模型在对话开始前读到的指令，例如角色、语气或语言。</translation>
    </message>
    <message>
        <source>Thinking</source>
        <translation>深度思考</translation>
    </message>
    <message>
        <source>Whether the model reasons before it answers, if its template has such a switch. Thinking is slower, and better at hard questions.</source>
        <translation>模型是否先思考再回答（需要其模板支持此开关）。思考较慢，但更擅长难题。</translation>
    </message>
    <message>
        <source>The model&apos;s default</source>
        <translation>模型默认</translation>
    </message>
    <message>
        <source>From the file</source>
        <translation>取自文件</translation>
    </message>
    <message>
        <source>FILE or FILE:STRENGTH, such as style.gguf:0.5</source>
        <translation>“文件”或“文件:强度”，例如 style.gguf:0.5</translation>
    </message>
    <message>
        <source>GPU layers</source>
        <translation>GPU 层数</translation>
    </message>
    <message>
        <source>How many of the model&apos;s layers run on GPUs and workers. Automatic takes as many as fit; 0 uses the processor alone.</source>
        <translation>模型有多少层在 GPU 和工作节点上运行。“自动”会放入尽可能多的层；0 表示只用处理器。</translation>
    </message>
    <message>
        <source>Experts on the CPU</source>
        <translation>CPU 上的专家层数</translation>
    </message>
    <message>
        <source>For a mixture-of-experts model: in this many layers the experts stay in RAM. That frees much GPU memory for little speed.</source>
        <translation>用于混合专家模型：这么多层的专家留在内存中。能省下大量显存，速度损失很小。</translation>
    </message>
    <message>
        <source>KV cache on the GPU</source>
        <translation>KV 缓存放在 GPU 上</translation>
    </message>
    <message>
        <source>Keeps each layer&apos;s memory of the chat beside its weights. Off saves GPU memory, and is slower.</source>
        <translation>把每层对对话的记忆与其权重放在一起。关闭可节省显存，但会变慢。</translation>
    </message>
    <message>
        <source>Split mode</source>
        <translation>拆分方式</translation>
    </message>
    <message>
        <source>How several GPUs share the model: not at all, whole layers each, or every layer divided by rows or by tensors.</source>
        <translation>多个 GPU 如何分担模型：不拆分、各负责若干整层，或把每层按行或按张量拆开。</translation>
    </message>
    <message>
        <source>None</source>
        <translation>无</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>按层</translation>
    </message>
    <message>
        <source>Row</source>
        <translation>按行</translation>
    </message>
    <message>
        <source>Tensor</source>
        <translation>按张量</translation>
    </message>
    <message>
        <source>Main GPU</source>
        <translation>主 GPU</translation>
    </message>
    <message>
        <source>The GPU that takes everything when the split mode is none, counted from 0 among the devices in use.</source>
        <translation>拆分方式为“无”时承担全部工作的 GPU，在使用中的设备里从 0 数起。</translation>
    </message>
    <message>
        <source>Split between GPUs</source>
        <translation>GPU 分配比例</translation>
    </message>
    <message>
        <source>Each device&apos;s share, in the order of the list. Left empty, it follows their free memory.</source>
        <translation>各设备的份额，按列表顺序。留空则按可用显存分配。</translation>
    </message>
    <message>
        <source>shares such as 3,1</source>
        <translation>比例，例如 3,1</translation>
    </message>
    <message>
        <source>Devices</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>The devices to use, by name. With none named, every worker and real GPU is used.</source>
        <translation>要使用的设备名称。不指定时，使用所有工作节点和真实的 GPU。</translation>
    </message>
    <message>
        <source>Workers</source>
        <translation>工作节点</translation>
    </message>
    <message>
        <source>Other computers that run “inglenook worker” and take layers. Pair with each once, by the code that it shows, and all that passes between you is encrypted.</source>
        <translation>运行“inglenook worker”并分担模型层的其他电脑。用它显示的配对码配对一次，之后的通信都会加密。</translation>
    </message>
    <message>
        <source>addresses such as 192.168.1.20:50052</source>
        <translation>地址，例如 192.168.1.20:50052</translation>
    </message>
    <message>
        <source>Flash attention</source>
        <translation>Flash 注意力</translation>
    </message>
    <message>
        <source>On</source>
        <translation>开</translation>
    </message>
    <message>
        <source>Off</source>
        <translation>关</translation>
    </message>
    <message>
        <source>K cache type</source>
        <translation>K 缓存类型</translation>
    </message>
    <message>
        <source>The precision of the keys in the KV cache. q8_0 halves their memory at little cost; the smaller types can harm answers.</source>
        <translation>KV 缓存中键的精度。q8_0 可省一半内存且影响很小；更小的类型可能损害回答质量。</translation>
    </message>
    <message>
        <source>V cache type</source>
        <translation>V 缓存类型</translation>
    </message>
    <message>
        <source>The precision of the values in the KV cache. The q types need flash attention.</source>
        <translation>KV 缓存中值的精度。q 开头的类型需要 Flash 注意力。</translation>
    </message>
    <message>
        <source>Map the file (mmap)</source>
        <translation>映射文件（mmap）</translation>
    </message>
    <message>
        <source>Lock in RAM (mlock)</source>
        <translation>锁定在内存中（mlock）</translation>
    </message>
    <message>
        <source>Stops the system from moving the model out to disk, as far as the system allows.</source>
        <translation>在系统允许的范围内，防止模型被换出到磁盘。</translation>
    </message>
    <message>
        <source>Unload when idle</source>
        <translation>闲置后释放内存</translation>
    </message>
    <message>
        <source>Frees the model&apos;s memory after this many minutes without use. 0 never does.</source>
        <translation>闲置这么多分钟后释放模型占用的内存。0 表示从不。</translation>
    </message>
    <message>
        <source>Load even if RAM is short</source>
        <translation>内存不足时也加载</translation>
    </message>
    <message>
        <source>Skips the question before a load that needs more RAM than is free.</source>
        <translation>所需内存超过可用内存时不再询问。</translation>
    </message>
    <message>
        <source>Threads for reading</source>
        <translation>阅读提示词的线程数</translation>
    </message>
    <message>
        <source>How many cores read the prompt. Automatic is the same number as for answering.</source>
        <translation>用多少个核心读取提示词。“自动”与生成回答时相同。</translation>
    </message>
    <message>
        <source>Batch</source>
        <translation>批次</translation>
    </message>
    <message>
        <source>How many tokens of the prompt are handed over at once. Progress is shown between batches.</source>
        <translation>一次提交多少个提示词 token。进度在批次之间更新。</translation>
    </message>
    <message>
        <source>Micro-batch</source>
        <translation>微批次</translation>
    </message>
    <message>
        <source>How many tokens of a batch are computed together. More is faster on a GPU, and takes more memory.</source>
        <translation>一个批次中同时计算多少个 token。越多在 GPU 上越快，也越占内存。</translation>
    </message>
    <message>
        <source>Read while I type</source>
        <translation>边输入边阅读</translation>
    </message>
    <message>
        <source>The model reads the chat and your message before you send it, so that the answer starts at once.</source>
        <translation>模型在你发送之前就先读取对话和消息，回答因此能立即开始。</translation>
    </message>
    <message>
        <source>Not on battery</source>
        <translation>使用电池时除外</translation>
    </message>
    <message>
        <source>Always</source>
        <translation>始终</translation>
    </message>
    <message>
        <source>Never</source>
        <translation>从不</translation>
    </message>
    <message>
        <source>Disk for read chats (GB)</source>
        <translation>已读对话占用的磁盘（GB）</translation>
    </message>
    <message>
        <source>Keeps what the model has read of each chat, so that it never reads it twice. Above this size, for all models together, the oldest go. 0 keeps none for this model.</source>
        <translation>保存模型对每个对话已读过的内容，无需再读第二遍。所有模型合计超过此大小时，最旧的会被清除。设为 0 则不为此模型保存。</translation>
    </message>
    <message>
        <source>What the model has read for the server&apos;s clients, their words among it, is saved so that they wait less. By default, only instructions and tools outlast the server.</source>
        <translation>模型为服务器的客户端读过的内容（包括客户端的文字）会被保存，以缩短等待。默认只有指令和工具会在服务器关闭后保留。</translation>
    </message>
    <message>
        <source>Instructions and tools</source>
        <translation>指令和工具</translation>
    </message>
    <message>
        <source>Answers at once</source>
        <translation>同时生成的回答数</translation>
    </message>
    <message>
        <source>How many answers the model can write together. They share its context. Automatic is 8, or fewer for a model that needs extra memory for each.</source>
        <translation>模型可以同时生成多少个回答。它们共用模型的上下文。“自动”为 8 个；若模型的每个回答都需要额外内存，则会少一些。</translation>
    </message>
    <message>
        <source>Tune to this computer</source>
        <translation>为这台电脑调优</translation>
    </message>
    <message>
        <source>How many tokens of the chat the model can see at once. More takes more memory. Automatic is the model&apos;s own length, up to 32,768, as far as memory is to spare.</source>
        <translation>模型一次能看到多少词元的对话。越多越占内存。“自动”采用模型自身的长度，在内存有余时最多 32,768。</translation>
    </message>
    <message>
        <source>A faster way to compute attention, which also needs less memory. Automatic uses it on a GPU and on most processors.</source>
        <translation>一种更快、也更省内存的注意力计算方式。“自动”会在 GPU 和大多数处理器上启用。</translation>
    </message>
    <message>
        <source>How many processor cores do the work. Automatic uses the performance cores, which is usually fastest.</source>
        <translation>用多少个处理器核心来计算。“自动”使用所有性能核心，通常最快。</translation>
    </message>
    <message>
        <source>Keep clients&apos; long prompts on disk</source>
        <translation>在磁盘上保留客户端的长提示词</translation>
    </message>
    <message>
        <source>Until the server stops</source>
        <translation>直到服务器停止</translation>
    </message>
    <message>
        <source>Once, while you are away, measures the fastest threads and micro-batch, and uses them where you have left Automatic.</source>
        <translation>在你离开时测量一次最快的线程数和微批大小，并用于仍设为“自动”的项目。</translation>
    </message>
    <message>
        <source>Draft model</source>
        <translation>草稿模型</translation>
    </message>
    <message>
        <source>A much smaller GGUF model of the same family, which guesses ahead on the processor. It is used only while that is faster.</source>
        <translation>同一系列中小得多的 GGUF 模型，在处理器上预先猜测后文。只在确实更快时才使用。</translation>
    </message>
    <message>
        <source>one file</source>
        <translation>一个文件</translation>
    </message>
    <message>
        <source>NUMA</source>
        <translation>NUMA 策略</translation>
    </message>
    <message>
        <source>For computers with several processor sockets: spread the work over them, keep it on one, or follow numactl.</source>
        <translation>用于多路处理器的电脑：把工作分散到各路、集中在一路，或遵循 numactl。</translation>
    </message>
    <message>
        <source>Distribute</source>
        <translation>分散</translation>
    </message>
    <message>
        <source>Isolate</source>
        <translation>集中</translation>
    </message>
    <message>
        <source>Follow numactl</source>
        <translation>遵循 numactl</translation>
    </message>
    <message>
        <source>Check tensors</source>
        <translation>检查张量</translation>
    </message>
    <message>
        <source>Looks for invalid numbers in the weights while loading, which takes longer.</source>
        <translation>加载时检查权重中是否有无效数值，耗时更长。</translation>
    </message>
    <message>
        <source>RoPE scaling</source>
        <translation>RoPE 缩放方式</translation>
    </message>
    <message>
        <source>How positions are stretched for a context longer than the model was trained on.</source>
        <translation>上下文超过模型的训练长度时，如何拉伸位置编码。</translation>
    </message>
    <message>
        <source>Linear</source>
        <translation>线性</translation>
    </message>
    <message>
        <source>RoPE scale</source>
        <translation>RoPE 缩放倍数</translation>
    </message>
    <message>
        <source>How many times longer the context is made.</source>
        <translation>把上下文扩展为原来的多少倍。</translation>
    </message>
    <message>
        <source>RoPE base frequency</source>
        <translation>RoPE 基频</translation>
    </message>
    <message>
        <source>Higher values stretch the longest distances most.</source>
        <translation>数值越大，远距离被拉伸得越多。</translation>
    </message>
    <message>
        <source>YaRN original context</source>
        <translation>YaRN 原始上下文</translation>
    </message>
    <message>
        <source>The context length that the model was first trained on.</source>
        <translation>模型最初训练时的上下文长度。</translation>
    </message>
    <message>
        <source>YaRN extrapolation</source>
        <translation>YaRN 外推系数</translation>
    </message>
    <message>
        <source>How much of the short distances is left unstretched. 0 stretches all alike.</source>
        <translation>近距离有多大比例不被拉伸。0 表示一律拉伸。</translation>
    </message>
    <message>
        <source>YaRN attention factor</source>
        <translation>YaRN 注意力系数</translation>
    </message>
    <message>
        <source>Scales the strength of attention.</source>
        <translation>缩放注意力的强度。</translation>
    </message>
    <message>
        <source>YaRN fast limit</source>
        <translation>YaRN 高频界限</translation>
    </message>
    <message>
        <source>Frequencies that turn more often than this within the original context are kept.</source>
        <translation>在原始上下文内旋转次数多于此值的频率保持不变。</translation>
    </message>
    <message>
        <source>YaRN slow limit</source>
        <translation>YaRN 低频界限</translation>
    </message>
    <message>
        <source>Frequencies that turn less often than this are stretched in full.</source>
        <translation>旋转次数少于此值的频率会被完全拉伸。</translation>
    </message>
    <message>
        <source>Projector</source>
        <translation>视觉投影器</translation>
    </message>
    <message>
        <source>The mmproj file that lets this model see pictures. Without one here, the model&apos;s own is used if it lies beside the model.</source>
        <translation>让此模型能看图的 mmproj 文件。若不填，则使用模型旁边与之配套的文件。</translation>
    </message>
    <message>
        <source>LoRA adapters</source>
        <translation>LoRA 适配器</translation>
    </message>
    <message>
        <source>GGUF adapters that were trained for this model, each with a strength.</source>
        <translation>为此模型训练的 GGUF 适配器，可分别设置强度。</translation>
    </message>
    <message>
        <source>Control vectors</source>
        <translation>控制向量</translation>
    </message>
    <message>
        <source>GGUF vectors that push the model&apos;s mood or style. A negative strength pushes the other way.</source>
        <translation>用来改变模型情绪或风格的 GGUF 向量。强度为负时作用相反。</translation>
    </message>
    <message>
        <source>Metadata overrides</source>
        <translation>元数据覆盖</translation>
    </message>
    <message>
        <source>Replaces values in the file&apos;s header while it is loaded. The file stays as it is.</source>
        <translation>加载时替换文件头中的值，文件本身不变。</translation>
    </message>
    <message>
        <source>KEY=TYPE:VALUE, with the type int, float, bool or str</source>
        <translation>键=类型:值，类型为 int、float、bool 或 str</translation>
    </message>
    <message>
        <source>Device</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Where CTranslate2 computes. CUDA needs NVIDIA&apos;s cuBLAS library.</source>
        <translation>CTranslate2 在哪里计算。CUDA 需要 NVIDIA 的 cuBLAS 库。</translation>
    </message>
    <message>
        <source>Device indices</source>
        <translation>设备编号</translation>
    </message>
    <message>
        <source>Which GPUs to use. Each holds a copy of the model.</source>
        <translation>使用哪些 GPU。每个 GPU 各存一份模型。</translation>
    </message>
    <message>
        <source>numbers such as 0,1</source>
        <translation>编号，例如 0,1</translation>
    </message>
    <message>
        <source>Compute type</source>
        <translation>计算类型</translation>
    </message>
    <message>
        <source>The precision of the weights and the arithmetic. Automatic is the fastest that the device has.</source>
        <translation>权重和运算的精度。“自动”会选择设备支持的最快类型。</translation>
    </message>
    <message>
        <source>Replicas</source>
        <translation>副本数</translation>
    </message>
    <message>
        <source>How many parts of a batch are worked on at once, on each device.</source>
        <translation>每个设备同时处理一个批次中的几个部分。</translation>
    </message>
    <message>
        <source>Tensor parallelism</source>
        <translation>张量并行</translation>
    </message>
    <message>
        <source>Divides one copy of the model among the GPUs. It needs CUDA, NCCL and MPI.</source>
        <translation>把一份模型拆分到多个 GPU 上。需要 CUDA、NCCL 和 MPI。</translation>
    </message>
    <message>
        <source>Timeout</source>
        <translation>超时</translation>
    </message>
    <message>
        <source>How many seconds a server may stay silent before we give up.</source>
        <translation>服务器多少秒没有响应就放弃。</translation>
    </message>
    <message>
        <source>Chat template</source>
        <translation>对话模板</translation>
    </message>
    <message>
        <source>A Jinja template to use in place of the model&apos;s own.</source>
        <translation>用来代替模型自带模板的 Jinja 模板。</translation>
    </message>
    <message>
        <source>a Jinja template&apos;s own text, of up to 500,000 characters</source>
        <translation>Jinja 模板本身的文本，最多 500,000 个字符</translation>
    </message>
    <message>
        <source>Max tokens</source>
        <translation>回答长度上限</translation>
    </message>
    <message>
        <source>The longest an answer may be. A token is about three quarters of an English word. Automatic allows all the room left in the context.</source>
        <translation>一条回答最多包含多少个 token。一个 token 大约相当于一到两个汉字。“自动”表示可以用完上下文的剩余空间。</translation>
    </message>
    <message>
        <source>Sampling</source>
        <translation>随机采样</translation>
    </message>
    <message>
        <source>On, the model picks among likely words, so answers vary. Off, it always takes the likeliest.</source>
        <translation>开启时，模型会在较可能的词中挑选，因此每次回答不同。关闭时，总是选最可能的词。</translation>
    </message>
    <message>
        <source>Temperature</source>
        <translation>温度</translation>
    </message>
    <message>
        <source>Low is focused and predictable; high is varied and surprising. 0 always takes the likeliest word.</source>
        <translation>越低越专注、稳定；越高越多样、出人意料。为 0 时总是选最可能的词。</translation>
    </message>
    <message>
        <source>Top-k</source>
        <translation>Top-k</translation>
    </message>
    <message>
        <source>Considers only this many of the likeliest words. 0 considers them all.</source>
        <translation>只考虑最可能的这么多个词。0 表示全部考虑。</translation>
    </message>
    <message>
        <source>Top-p</source>
        <translation>Top-p</translation>
    </message>
    <message>
        <source>Considers only the likeliest words that together make up this share of the probability. 1 turns it off.</source>
        <translation>只考虑累计概率达到此比例的那些最可能的词。1 表示关闭。</translation>
    </message>
    <message>
        <source>Min-p</source>
        <translation>Min-p</translation>
    </message>
    <message>
        <source>Skips words that are less likely than this share of the best one. 0 turns it off.</source>
        <translation>跳过概率低于最佳词这一比例的词。0 表示关闭。</translation>
    </message>
    <message>
        <source>Repetition penalty</source>
        <translation>重复惩罚</translation>
    </message>
    <message>
        <source>Above 1, words that were used lately become less likely. Try 1.1 if the model repeats itself.</source>
        <translation>大于 1 时，最近用过的词更不容易再出现。如果模型总是重复，可以试试 1.1。</translation>
    </message>
    <message>
        <source>Seed</source>
        <translation>随机种子</translation>
    </message>
    <message>
        <source>With a fixed seed, the same chat and settings give the same answer again.</source>
        <translation>固定种子后，相同的对话和设置会得到相同的回答。</translation>
    </message>
    <message>
        <source>Random</source>
        <translation>随机</translation>
    </message>
    <message>
        <source>Context length</source>
        <translation>上下文长度</translation>
    </message>
    <message>
        <source>Uses the weights straight from the file where they needn&apos;t be copied anyway. Turn it off for a file on a slow or network drive.</source>
        <translation>在无需复制权重时直接使用文件中的权重。文件位于慢速磁盘或网络磁盘时请关闭。</translation>
    </message>
    <message>
        <source>Threads</source>
        <translation>线程数</translation>
    </message>
    <message>
        <source>Typical-p</source>
        <translation>Typical-p</translation>
    </message>
    <message>
        <source>Prefers words that are neither too obvious nor too surprising. 1 turns it off.</source>
        <translation>偏好既不太平淡也不太意外的词。1 表示关闭。</translation>
    </message>
    <message>
        <source>Penalty window</source>
        <translation>惩罚范围</translation>
    </message>
    <message>
        <source>How many of the latest tokens the repetition, frequency and presence penalties look at. 0 turns them off.</source>
        <translation>重复惩罚、频率惩罚和存在惩罚回看最近多少个 token。0 表示全部关闭。</translation>
    </message>
    <message>
        <source>Frequency penalty</source>
        <translation>频率惩罚</translation>
    </message>
    <message>
        <source>Makes a word less likely the more often it has been used. 0 turns it off.</source>
        <translation>一个词用得越多，就越不容易再出现。0 表示关闭。</translation>
    </message>
    <message>
        <source>Presence penalty</source>
        <translation>存在惩罚</translation>
    </message>
    <message>
        <source>Makes any word that has been used less likely, which favours new topics. 0 turns it off.</source>
        <translation>用过的词都更不容易再出现，从而鼓励新话题。0 表示关闭。</translation>
    </message>
    <message>
        <source>Dynamic temperature</source>
        <translation>动态温度</translation>
    </message>
    <message>
        <source>Lets the temperature move this far up when the model is unsure, and down when it is sure. 0 turns it off.</source>
        <translation>模型犹豫时温度最多升高这么多，确定时最多降低这么多。0 表示关闭。</translation>
    </message>
    <message>
        <source>Dynamic exponent</source>
        <translation>动态温度指数</translation>
    </message>
    <message>
        <source>Above 1, the dynamic temperature stays low until the model is very unsure.</source>
        <translation>大于 1 时，只有模型非常犹豫，动态温度才会升高。</translation>
    </message>
    <message>
        <source>Mirostat</source>
        <translation>Mirostat</translation>
    </message>
    <message>
        <source>Steers towards a steady level of surprise, in place of top-k, top-p and the other filters.</source>
        <translation>让意外程度保持稳定，取代 top-k、top-p 等筛选方式。</translation>
    </message>
    <message>
        <source>Version 1</source>
        <translation>第 1 版</translation>
    </message>
    <message>
        <source>Version 2</source>
        <translation>第 2 版</translation>
    </message>
    <message>
        <source>Mirostat target</source>
        <translation>Mirostat 目标值</translation>
    </message>
    <message>
        <source>The level of surprise that Mirostat aims for. Lower is more focused.</source>
        <translation>Mirostat 追求的意外程度。越低越专注。</translation>
    </message>
    <message>
        <source>Mirostat rate</source>
        <translation>Mirostat 学习率</translation>
    </message>
    <message>
        <source>How quickly Mirostat corrects its course.</source>
        <translation>Mirostat 调整得有多快。</translation>
    </message>
    <message>
        <source>DRY strength</source>
        <translation>DRY 强度</translation>
    </message>
    <message>
        <source>“Don&apos;t repeat yourself” discourages repeating whole phrases. Try 0.8; 0 turns it off.</source>
        <translation>DRY（“不要重复自己”）会抑制整句重复。可以试试 0.8；0 表示关闭。</translation>
    </message>
    <message>
        <source>DRY growth</source>
        <translation>DRY 增长率</translation>
    </message>
    <message>
        <source>How steeply the DRY penalty grows with the length of the repeated phrase.</source>
        <translation>重复的片段越长，DRY 惩罚增长得有多快。</translation>
    </message>
    <message>
        <source>DRY allowed length</source>
        <translation>DRY 允许长度</translation>
    </message>
    <message>
        <source>Repeats of up to this many tokens go unpunished.</source>
        <translation>不超过这么多 token 的重复不受惩罚。</translation>
    </message>
    <message>
        <source>XTC chance</source>
        <translation>XTC 概率</translation>
    </message>
    <message>
        <source>“Exclude top choices”: how often the most obvious words are set aside, for fresher writing. 0 turns it off.</source>
        <translation>XTC（“排除首选”）：以多大概率避开最显而易见的词，让文字更有新意。0 表示关闭。</translation>
    </message>
    <message>
        <source>XTC threshold</source>
        <translation>XTC 阈值</translation>
    </message>
    <message>
        <source>Words at least this likely count as obvious. The least likely of them is kept.</source>
        <translation>概率不低于此值的词算作显而易见，其中概率最低的一个会保留。</translation>
    </message>
    <message>
        <source>Reasoning effort</source>
        <translation>思考强度</translation>
    </message>
    <message>
        <source>How long the model thinks, if it has such levels, as gpt-oss does. Higher is slower, and better at hard questions.</source>
        <translation>模型思考多久，仅对 gpt-oss 等分档的模型有效。越高越慢，但更擅长难题。</translation>
    </message>
    <message>
        <source>Low</source>
        <translation>低</translation>
    </message>
    <message>
        <source>Medium</source>
        <translation>中</translation>
    </message>
    <message>
        <source>High</source>
        <translation>高</translation>
    </message>
    <message>
        <source>Picture detail</source>
        <translation>图片精细度</translation>
    </message>
    <message>
        <source>How closely the model looks at a picture. Low is quickest, and enough to tell what it shows. High reads the smallest print, and takes the most time and tokens.</source>
        <translation>模型看图片的仔细程度。低精细度最快，足以看出图中内容；高精细度能看清最小的字，耗时和 token 也最多。</translation>
    </message>
    <message>
        <source>Low detail</source>
        <translation>低精细度</translation>
    </message>
    <message>
        <source>Medium detail</source>
        <translation>中精细度</translation>
    </message>
    <message>
        <source>High detail</source>
        <translation>高精细度</translation>
    </message>
    <message>
        <source>Guess ahead</source>
        <translation>预先猜测</translation>
    </message>
    <message>
        <source>Guesses the next words and checks them all at once, which speeds up edits, quotes and code. It doesn&apos;t change what the model says.</source>
        <translation>先猜出后面的词再一次性核对，可加快修改、引用和代码的生成，不会改变模型说的内容。</translation>
    </message>
    <message>
        <source>Stop strings</source>
        <translation>停止词</translation>
    </message>
    <message>
        <source>The answer ends just before any of these.</source>
        <translation>回答会在其中任何一个出现之前结束。</translation>
    </message>
    <message>
        <source>Server</source>
        <translation>服务器</translation>
    </message>
    <message>
        <source>GPU</source>
        <translation>GPU</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>Processor</source>
        <translation>处理器</translation>
    </message>
    <message>
        <source>Speed</source>
        <translation>速度</translation>
    </message>
    <message>
        <source>Long context</source>
        <translation>长上下文</translation>
    </message>
    <message>
        <source>Add-ons</source>
        <translation>附加项</translation>
    </message>
    <message>
        <source>Avoid</source>
        <translation>避免用词</translation>
    </message>
    <message>
        <source>Words and phrases that never appear, in any letter case. English matches whole words, and Chinese anywhere.</source>
        <translation>绝不出现的词语和短语，不区分大小写。英文按整词匹配，中文在任何位置都会匹配。</translation>
    </message>
    <message>
        <source>Must include</source>
        <translation>必须包含</translation>
    </message>
    <message>
        <source>Phrases that are sure to appear, exactly as they are written here.</source>
        <translation>一定会出现的短语，与这里写的完全一致。</translation>
    </message>
    <message>
        <source>Choices</source>
        <translation>限定答案</translation>
    </message>
    <message>
        <source>The whole answer is one of these.</source>
        <translation>整个回答只能是其中之一。</translation>
    </message>
    <message>
        <source>Only these words</source>
        <translation>限定用词</translation>
    </message>
    <message>
        <source>The answer is made of these words, with spaces and punctuation.</source>
        <translation>回答只由这些词以及空格和标点组成。</translation>
    </message>
    <message>
        <source>Only these scripts</source>
        <translation>限定文字种类</translation>
    </message>
    <message>
        <source>The writing systems that the answer may use, beside digits and symbols. Latin keeps stray Chinese out of an English answer.</source>
        <translation>除数字和符号外，回答可以使用的文字系统。Latin 可避免英文回答中夹杂中文，Han 表示汉字。</translation>
    </message>
    <message>
        <source>Latin, Han, Hiragana, Katakana, Hangul, Cyrillic, Greek, Arabic, Hebrew, Devanagari, Thai</source>
        <translation>汉字, 拉丁字母, 平假名, 片假名, 谚文, 西里尔字母, 希腊字母, 阿拉伯字母, 希伯来字母, 天城文, 泰文</translation>
    </message>
    <message>
        <source>Logit bias</source>
        <translation>logit 偏置</translation>
    </message>
    <message>
        <source>Makes a token more or less likely, from -100 (never) to 100. A number is a token&apos;s id; of a longer word, the first token counts.</source>
        <translation>让某个 token 更容易或更不容易出现，范围从 -100（绝不）到 100。数字表示 token 编号；较长的词以其首个 token 为准。</translation>
    </message>
    <message>
        <source>WORD:BIAS, such as tea:2</source>
        <translation>词:偏置，例如 茶:2</translation>
    </message>
    <message>
        <source>JSON Schema</source>
        <translation>JSON Schema</translation>
    </message>
    <message>
        <source>The answer is JSON that fits this schema.</source>
        <translation>回答是符合此模式的 JSON。</translation>
    </message>
    <message>
        <source>Regular expression</source>
        <translation>正则表达式</translation>
    </message>
    <message>
        <source>The whole answer matches this.</source>
        <translation>整个回答须与之匹配。</translation>
    </message>
    <message>
        <source>GBNF grammar</source>
        <translation>GBNF 语法</translation>
    </message>
    <message>
        <source>The answer follows this grammar, in llama.cpp&apos;s notation.</source>
        <translation>回答遵循此语法，写法与 llama.cpp 相同。</translation>
    </message>
</context>
<context>
    <name>tools</name>
    <message>
        <source>Python</source>
        <translation>Python</translation>
    </message>
    <message>
        <source>Calculates in a sandbox, with attached files too.</source>
        <translation>在沙箱中计算，也能处理附件。</translation>
    </message>
    <message>
        <source>Files</source>
        <translation>文件</translation>
    </message>
    <message>
        <source>Reads and writes in the folders that you grant.</source>
        <translation>在你授权的文件夹中读写。</translation>
    </message>
    <message>
        <source>Web</source>
        <translation>网络</translation>
    </message>
    <message>
        <source>Searches the web, and reads pages.</source>
        <translation>搜索网络并阅读网页。</translation>
    </message>
    <message>
        <source>≈ {tokens:,} tokens</source>
        <translation>≈ {tokens:,} 个 token</translation>
    </message>
    <message>
        <source>Allow once</source>
        <translation>允许一次</translation>
    </message>
    <message>
        <source>Allow the tool once</source>
        <translation>允许使用此工具一次</translation>
    </message>
    <message>
        <source>In this chat</source>
        <translation>在此对话中允许</translation>
    </message>
    <message>
        <source>Allow the tool in this chat</source>
        <translation>在此对话中允许此工具</translation>
    </message>
    <message>
        <source>Always</source>
        <translation>始终允许</translation>
    </message>
    <message>
        <source>Always allow the tool</source>
        <translation>始终允许此工具</translation>
    </message>
    <message>
        <source>Decline</source>
        <translation>拒绝</translation>
    </message>
    <message>
        <source>Decline the tool call</source>
        <translation>拒绝这次工具调用</translation>
    </message>
    <message>
        <source>Not yet reviewed</source>
        <translation>尚未确认</translation>
    </message>
    <message>
        <source>Not running</source>
        <translation>未运行</translation>
    </message>
    <message>
        <source>Starting…</source>
        <translation>正在开始…</translation>
    </message>
    <message>
        <source>Sign in with your browser</source>
        <translation>请用浏览器登录</translation>
    </message>
    <message>
        <source>Running</source>
        <translation>运行中</translation>
    </message>
    <message>
        <source>Failed</source>
        <translation>失败</translation>
    </message>
    <message>
        <source>Tools take about {tokens:,} tokens of this chat&apos;s context.</source>
        <translation>工具约占用此对话上下文中的 {tokens:,} 个 token。</translation>
    </message>
    <message>
        <source>Tools take {tokens:,} of this chat&apos;s {size:,} tokens of context.</source>
        <translation>工具占用此对话 {size:,} 个 token 上下文中的 {tokens:,} 个。</translation>
    </message>
    <message>
        <source>Sends data out</source>
        <translation>会向外发送数据</translation>
    </message>
    <message>
        <source>Only reads</source>
        <translation>只读</translation>
    </message>
    <message>
        <source>Can change things</source>
        <translation>可以修改内容</translation>
    </message>
    <message>
        <source>This chat holds your files or data, and this call can send them off your computer.</source>
        <translation>此对话含有你的文件或数据，而这次调用可能把它们发送到你的电脑之外。</translation>
    </message>
    <message>
        <source>This call was made before and was interrupted, so it may have run already.</source>
        <translation>这次调用之前发起过但被中断，因此可能已经执行过。</translation>
    </message>
    <message>
        <source>This file or folder is hidden. Those often hold keys, or commands for other programs.</source>
        <translation>这是隐藏的文件或文件夹。这类位置常存有密钥，或供其他程序执行的命令。</translation>
    </message>
    <message>
        <source>Sign in to “{name}” in your browser: {url}</source>
        <translation>请在浏览器中登录“{name}”：{url}</translation>
    </message>
    <message>
        <source>Wikipedia</source>
        <translation>维基百科</translation>
    </message>
    <message>
        <source>Pages can be fetched. To search too, choose a provider.</source>
        <translation>可以读取网页。如果还要搜索，请选择一个服务商。</translation>
    </message>
    <message>
        <source>From line {number}:</source>
        <translation>从第 {number} 行起：</translation>
    </message>
</context>
<context>
    <name>transcript</name>
    <message>
        <source>text</source>
        <translation>文本</translation>
    </message>
</context>
</TS>
